// Give values their colours. Both palettes are told apart by colour-blind eyes.
import { formatTick } from "../format";
import type { Statistic } from "./statistics";

/** Van der Walt and Smith's viridis, and Brewer's red to blue, reversed. */
const VIRIDIS = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725".split(" ");
const BLUE_TO_RED = "2166ac 67a9cf d1e5f0 f7f7f7 fddbc7 ef8a62 b2182b".split(" ");

/** Left off each end, or one wild value would give all the others one colour. */
const CLIPPED_SHARE = 0.01;

export interface Scale {
  /** From 0 to 1. */
  place: (value: number) => number;
  palette: string[];
  /** Of the low end, the middle and the high end. */
  labels: string[];
  log: boolean;
  /** Exactly 0 is off the palette: a log scale has no place for it, and of a share it is news. */
  zeroApart: boolean;
}

export function scaleOf(values: number[], range: Statistic["range"]): Scale {
  const finite = values.filter(Number.isFinite);
  if (range === "share") {
    const labels = ["0%", "50%", "100%"];
    return { place: clamp, palette: VIRIDIS, labels, log: false, zeroApart: true };
  }
  const log = range === "powers";
  const sorted = finite.filter((value) => !log || value > 0).sort((a, b) => a - b);
  const clipped = Math.floor(sorted.length * CLIPPED_SHARE);
  let [low = 1, high = 1] = [sorted[clipped], sorted.at(-1 - clipped)];
  const diverges = low < 0;
  if (diverges) [low, high] = [-Math.max(-low, high), Math.max(-low, high)];
  if (low === high) [low, high] = log ? [low / 10, high * 10] : [0, 2 * high || 1];

  const stretched = log ? Math.log : Number;
  const [from, span] = [stretched(low), stretched(high) - stretched(low)];
  const tick = (value: number) => formatTick(value, Math.min(Math.abs(value), high - low));
  return {
    place: (value) => clamp((stretched(value) - from) / span),
    palette: diverges ? BLUE_TO_RED : VIRIDIS,
    labels: [
      `${sorted.some((value) => value < low) ? "≤ " : ""}${tick(low)}`,
      tick(log ? Math.sqrt(low * high) : (low + high) / 2),
      `${sorted.some((value) => value > high) ? "≥ " : ""}${tick(high)}`,
    ],
    log,
    zeroApart: log,
  };
}

const clamp = (share: number) => Math.min(1, Math.max(0, share));

export function colour({ place, palette }: Scale, value: number): string {
  const at = place(value) * (palette.length - 1);
  const channel = (stop: number, offset: number) =>
    parseInt(palette[stop]?.slice(offset, offset + 2) ?? "", 16);
  const mixed = [0, 2, 4].map((offset) => {
    const [below, above] = [channel(Math.floor(at), offset), channel(Math.ceil(at), offset)];
    return Math.round(below + (above - below) * (at % 1));
  });
  return `rgb(${mixed.join(" ")})`;
}
