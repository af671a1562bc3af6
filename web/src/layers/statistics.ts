// The statistics shown for each tensor and activation, and their curves.
import type { StatisticKey, WeightStats } from "../api/types";
import type { Line } from "../charts/lines";
import { formatShare, formatValue } from "../format";

export interface Statistic {
  key: StatisticKey;
  label: string;
  /** Over powers of ten, on both sides of 0, or from 0 to 1. */
  range: "powers" | "signed" | "share";
}

export const KINDS = {
  Tensor: {
    names: "param_names",
    shapes: "param_shapes",
    statistics: [
      { key: "gradnorms", label: "Gradient norm", range: "powers" },
      { key: "updateratios", label: "Update ÷ weight", range: "powers" },
      { key: "norms", label: "Weight norm", range: "powers" },
      { key: "means", label: "Weight mean", range: "signed" },
      { key: "wtdiffs", label: "Update norm", range: "powers" },
      { key: "wtdiffnorms", label: "Change since the last reading", range: "powers" },
    ],
  },
  Activation: {
    names: "activation_names",
    shapes: "activation_shapes",
    statistics: [
      { key: "activdead", label: "Dead units", range: "share" },
      { key: "activzeros", label: "Share of zeros", range: "share" },
      { key: "activmeans", label: "Mean activation", range: "signed" },
    ],
  },
} as const;

export type Kind = keyof typeof KINDS;

export const KIND_NAMES = Object.keys(KINDS) as Kind[];

/** A tracked run has only the statistics that its script could know. */
export const measured = (stats: WeightStats, kind: Kind): Statistic[] =>
  KINDS[kind].statistics.filter(
    ({ key }) => key in stats.statistics && stats[KINDS[kind].names].length,
  );

export const formatReading = ({ range }: Statistic, value: number) =>
  range === "share" && Number.isFinite(value) ? formatShare(value) : formatValue(value);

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
