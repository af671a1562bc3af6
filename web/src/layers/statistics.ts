// The statistics shown for each tensor and activation, and how they are read.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { Run, WeightStats } from "../api/types";

export interface Statistic {
  label: string;
  values: (stats: WeightStats, row: number) => number[];
}

const stored = (key: string) => (stats: WeightStats, row: number) =>
  (stats.statistics[key]?.[row] ?? []).map(Number);

function updateRatio(stats: WeightStats, row: number) {
  const norms = stored("norms")(stats, row);
  // A tensor of zeros that stays put has not gone non-finite.
  return stored("wtdiffs")(stats, row).map((size, at) =>
    size === 0 ? 0 : size / (norms[at] ?? 0),
  );
}

export const OF_TENSORS: Statistic[] = [
  { label: "Weight norm", values: stored("norms") },
  { label: "Gradient norm", values: stored("gradnorms") },
  { label: "Update ÷ weight", values: updateRatio },
  { label: "Weight mean", values: stored("means") },
];

export const OF_ONE_TENSOR: Statistic[] = [
  ...OF_TENSORS,
  { label: "Update norm", values: stored("wtdiffs") },
  { label: "Change since the last reading", values: stored("wtdiffnorms") },
];

export const OF_ACTIVATIONS: Statistic[] = [
  { label: "Mean", values: stored("activmeans") },
  { label: "Share of zeros", values: stored("activzeros") },
];

/** Polled while the run trains, because no event tells of a new reading. */
export const useWeightStats = (run: Run, query: { max_points: number } | { name: string[] }) =>
  useQuery({
    queryKey: ["run", run.id, "layers", query],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/runs/{id}/weight-stats", { params: { path: { id: run.id }, query } }),
      ),
    refetchInterval: every(run.state === "running" && 2000),
  });
