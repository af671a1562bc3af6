// What a chart can have on x, and how each is ticked, worded and kept in the address.
import type { Schemas } from "../api/types";
import { formatCount, formatTick } from "../format";
import { linearTicks, type Range } from "./axes";

export type Axis = NonNullable<Schemas["SeriesQuery"]["axis"]>;

interface XAxis {
  label: string;
  /** The address's key for a zoom. */
  key: string;
  /** The least width that a zoom may have. */
  finest: number;
  ticks: (low: number, high: number, count: number) => number[];
  tickLabel: (x: number, spacing: number) => string;
  /** To follow "at". */
  place: (x: number) => string;
  stretch: (range: Range) => string;
}

const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
] as const;
const ROUND_SECONDS = [
  10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200,
];

/** Exact to the millisecond, so that ticks differ at any zoom. */
export function formatElapsed(seconds: number): string {
  let rest = Math.round(Math.abs(seconds) * 1000);
  const parts = UNITS.flatMap(([unit, size]) => {
    const count = Math.floor(rest / (size * 1000));
    rest %= size * 1000;
    return count ? `${count}${unit}` : [];
  });
  if (rest || !parts.length) parts.push(`${rest / 1000}s`);
  return `${seconds < 0 ? "−" : ""}${parts.join(" ")}`;
}

function timeTicks(low: number, high: number, count: number): number[] {
  const rough = (high - low) / count;
  if (rough <= 5) return linearTicks(low, high, count, 0.001);
  const unit = ROUND_SECONDS.find((round) => round >= rough) ?? 86_400;
  return linearTicks(low / unit, high / unit, count, 1).map((tick) => tick * unit);
}

export const X_AXES: Record<Axis, XAxis> = {
  step: {
    label: "Step",
    key: "steps",
    finest: 1,
    ticks: (low, high, count) => linearTicks(low, high, count, 1),
    tickLabel: formatTick,
    place: (x) => `step ${formatCount(Math.round(x))}`,
    stretch: (range) => `Steps ${range.map(formatCount).join(" to ")}`,
  },
  epoch: {
    label: "Epoch",
    key: "epochs",
    finest: 1e-6,
    ticks: linearTicks,
    tickLabel: formatTick,
    place: (x) => `epoch ${formatCount(x)}`,
    stretch: (range) => `Epochs ${range.join(" to ")}`,
  },
  time: {
    label: "Time",
    key: "seconds",
    finest: 0.001,
    ticks: timeTicks,
    tickLabel: formatElapsed,
    place: (x) => formatElapsed(Math.abs(x) < 60 ? Number(x.toPrecision(3)) : Math.round(x)),
    stretch: (range) => range.map(formatElapsed).join(" to "),
  },
};

export const AXIS_NAMES = Object.keys(X_AXES) as Axis[];
