// Compare layers by one recent figure each, and find the one that stands out.
import type { WeightStats } from "../api/types";
import { KINDS, type Kind, type Statistic } from "./statistics";

export interface Level {
  name: string;
  value: number;
}

export interface Profile {
  /** In the model's order. */
  levels: Level[];
  /** The median layer's value. */
  usual: number;
  outlier: Level;
}

const RECENT_READINGS = 5;

/** Of the finite values. Between two it takes the greater, so that it is always a real one. */
function median(values: number[]): number {
  const finite = values.filter(Number.isFinite).sort((a, b) => a - b);
  return finite[finite.length >> 1] ?? NaN;
}

export const recentSteps = ({ steps }: WeightStats) => steps.slice(-RECENT_READINGS);

/** One odd batch should not move it, but a layer that ends on NaN must not look well. */
function recent(values: number[]): number {
  const last = values.at(-1) ?? NaN;
  return Number.isFinite(last) ? median(values.slice(-RECENT_READINGS)) : last;
}

/**
 * Biases and batch norm's vectors are left out, unless there is nothing else: they start at zero
 * or have no gradient by design, and so would always stand out.
 */
function comparable(stats: WeightStats, kind: Kind): { name: string; row: number }[] {
  const all = stats[KINDS[kind].names].map((name, row) => ({ name, row }));
  if (kind === "Activation") return all;
  const kernels = all.filter(({ row }) => (stats.param_shapes[row]?.length ?? 0) > 1);
  return kernels.length ? kernels : all;
}

export function profile(stats: WeightStats, kind: Kind, { key, log }: Statistic): Profile | null {
  const levels = comparable(stats, kind).map(({ name, row }) => ({
    name,
    value: recent((stats.statistics[key]?.[row] ?? []).map(Number)),
  }));
  if (!levels.length || !(key in stats.statistics)) return null;
  const usual = median(levels.map(({ value }) => value));
  const oddness = ({ value }: Level) => {
    if (!Number.isFinite(value)) return Infinity;
    if (!log) return value;
    return value === usual ? 0 : Math.min(Number.MAX_VALUE, Math.abs(Math.log(value / usual)));
  };
  const outlier = levels.reduce((most, level) => (oddness(level) > oddness(most) ? level : most));
  return { levels, usual, outlier };
}

/** Whole powers of ten around the values above 0, at least two apart so that equals look equal. */
export function decades(levels: Level[]): [low: number, high: number] {
  const powers = levels.map(({ value }) => Math.log10(value)).filter(Number.isFinite);
  if (!powers.length) return [-2, 0];
  const high = Math.ceil(Math.max(...powers));
  return [Math.min(high - 2, Math.ceil(Math.min(...powers)) - 1), high];
}
