// Read layers' statistics and histograms. They are polled, because no event tells of a reading.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { Run } from "../api/types";
import type { Statistic } from "./statistics";

const [CHART_POINTS, HISTOGRAMS] = [1200, 10];

/** The server reads the whole log for each reply, so a long one is asked for less often. */
function pace({ state, step, spec }: Run) {
  const readings = step / (spec?.watch.every_steps ?? 1);
  return every(state === "running" && Math.min(30_000, Math.max(2000, 2 * readings)));
}

const useStatistics = (
  run: Run,
  query: { max_points?: number; name?: string[]; from_step?: number },
) =>
  useQuery({
    queryKey: ["run", run.id, "layers", query],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/runs/{id}/weight-stats", { params: { path: { id: run.id }, query } }),
      ),
    refetchInterval: pace(run),
  });

/** Past every log point, so that only the names of layers and statistics are read. */
export const useLayout = (run: Run) => useStatistics(run, { from_step: Number.MAX_SAFE_INTEGER });

/** The reply carries its statistic, since it stays on the page while another is read. */
export const useHeatMap = (run: Run, statistic: Statistic, peaks: boolean) =>
  useQuery({
    queryKey: ["run", run.id, "heat map", statistic.key, peaks],
    queryFn: async () => {
      const query = { statistic: statistic.key, summary: peaks ? "peak" : "median" } as const;
      const params = { path: { id: run.id }, query };
      return { statistic, map: await unwrap(api.GET("/api/v1/runs/{id}/heat-map", { params })) };
    },
    refetchInterval: pace(run),
    placeholderData: keepPreviousData,
  });

export const useLayer = (run: Run, name: string) =>
  useStatistics(run, { max_points: CHART_POINTS, name: [name] });

export const useHistograms = (run: Run, name: string) =>
  useQuery({
    queryKey: ["run", run.id, "histograms", name],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/runs/{id}/histograms", {
          params: { path: { id: run.id }, query: { name, max_points: HISTOGRAMS } },
        }),
      ),
    refetchInterval: pace(run),
  });
