// Choose a scatter's scale from its values: linear, logarithmic, or a band for each category.
import { linearRange, linearTicks, logTicks, tickLabels } from "../charts/axes";
import { NATURAL } from "../charts/grouping";
import { extremes } from "../charts/lines";
import { heightOf } from "../charts/scene";
import { formatSetting, formatTick } from "../format";
import { numberOf } from "./differences";

interface Scale {
  kind: "linear" | "log" | "categorical";
  /** From 0 to 1, for each value in the order given. */
  places: number[];
  ticks: { place: number; label: string }[];
}

/** Values that span this factor were most likely drawn from a log scale. */
const LOG_SPREAD = 30;

export function numericScale(values: number[], tickCount: number): Scale {
  const [least, most] = extremes(values) ?? [0, 0];
  const log = least > 0 && most / least >= LOG_SPREAD;
  const heights = values.map((value) => heightOf(value, log));
  const [low, high] = linearRange(...(extremes(heights) ?? [0, 0]));
  const place = (height: number) => (height - low) / (high - low);
  const finest = Number(values.every(Number.isInteger));
  const ticks = log ? logTicks(low, high, tickCount) : linearTicks(low, high, tickCount, finest);
  const labels = tickLabels(log ? ticks.map((tick) => 10 ** tick) : ticks, formatTick);
  return {
    kind: log ? "log" : "linear",
    places: heights.map(place),
    ticks: ticks.map((tick, n) => ({ place: place(tick), label: labels[n] ?? "" })),
  };
}

/** A category's runs stand side by side in the middle of its band, so that none hides another. */
function categoricalScale(texts: string[]): Scale {
  const categories = [...new Set(texts)].sort(NATURAL.compare);
  const centre = (text: string) => (categories.indexOf(text) + 0.5) / categories.length;
  const places = texts.map((text, at) => {
    const peers = texts.flatMap((other, n) => (other === text ? n : []));
    const gap = Math.min(0.015, 0.4 / categories.length / peers.length);
    return centre(text) + (peers.indexOf(at) - (peers.length - 1) / 2) * gap;
  });
  const ticks = categories.map((label) => ({ place: centre(label), label }));
  return { kind: "categorical", places, ticks };
}

export function paramScale(values: unknown[], tickCount: number): Scale {
  const numbers = values.flatMap((value) => numberOf(value) ?? []);
  return numbers.length === values.length
    ? numericScale(numbers, tickCount)
    : categoricalScale(values.map(formatSetting));
}
