// The statistics shown for each tensor and activation, and their curves.
import type { StatisticKey, WeightStats } from "../api/types";
import type { Line } from "../charts/lines";
import { formatShare, formatValue } from "../format";

export interface Statistic {
  key: StatisticKey;
  label: string;
  format: (value: number) => string;
  /** It ranges over powers of ten. */
  log?: boolean;
}

const share = (value: number) => (Number.isFinite(value) ? formatShare(value) : formatValue(value));

export const GRADIENT: Statistic = {
  key: "gradnorms",
  label: "Gradient norm",
  format: formatValue,
  log: true,
};
export const RATIO: Statistic = {
  key: "updateratios",
  label: "Update ÷ weight",
  format: formatValue,
  log: true,
};
export const DEAD: Statistic = { key: "activdead", label: "Dead units", format: share };

export const NORM: Statistic = { key: "norms", label: "Weight norm", format: formatValue };

const OF_TENSORS: Statistic[] = [GRADIENT, RATIO, NORM];

const OF_ONE_TENSOR: Statistic[] = [
  ...OF_TENSORS,
  { key: "means", label: "Weight mean", format: formatValue },
  { key: "wtdiffs", label: "Update norm", format: formatValue, log: true },
  { key: "wtdiffnorms", label: "Change since the last reading", format: formatValue, log: true },
];

const OF_ACTIVATIONS: Statistic[] = [
  DEAD,
  { key: "activzeros", label: "Share of zeros", format: share },
  { key: "activmeans", label: "Mean", format: formatValue },
];

export const KINDS = {
  Tensor: { names: "param_names", shapes: "param_shapes", brief: OF_TENSORS, full: OF_ONE_TENSOR },
  Activation: {
    names: "activation_names",
    shapes: "activation_shapes",
    brief: OF_ACTIVATIONS,
    full: OF_ACTIVATIONS,
  },
} as const;

export type Kind = keyof typeof KINDS;

/** A tracked run has only the statistics that its script could know. */
export const measured = (stats: WeightStats, wanted: readonly Statistic[]) =>
  wanted.filter(({ key }) => key in stats.statistics);

/** A row's points at the shared steps, and those of its own that thinning set aside. */
export function curve(stats: WeightStats, key: StatisticKey, row: number): Line {
  const own = stats.landmarks[key]?.[row] ?? { steps: [], values: [] };
  const values = [...(stats.statistics[key]?.[row] ?? []), ...own.values];
  const points = [...stats.steps, ...own.steps]
    .map((step, at) => ({ step, value: Number(values[at]) }))
    .sort((a, b) => a.step - b.step);
  return {
    label: "",
    steps: points.map(({ step }) => step),
    values: points.map(({ value }) => value),
  };
}

export const formatShape = (shape: (number | null)[] = []) =>
  shape.map((side) => side ?? "?").join("×");
