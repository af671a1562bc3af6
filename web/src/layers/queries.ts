// Read layers' statistics and histograms. They are polled, because no event tells of a reading.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { Run, StatisticKey } from "../api/types";
import { KINDS } from "./statistics";

const [OVERVIEW_POINTS, CHART_POINTS, HISTOGRAMS] = [48, 1200, 10];

/** The server reads the whole log for each reply, so a long one is asked for less often. */
function pace({ state, step, spec }: Run) {
  const readings = step / (spec?.watch.every_steps ?? 1);
  return every(state === "running" && Math.min(30_000, Math.max(2000, 2 * readings)));
}

const useStatistics = (
  run: Run,
  query: { max_points: number; name?: string[]; statistic?: StatisticKey[] },
) =>
  useQuery({
    queryKey: ["run", run.id, "layers", query],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/runs/{id}/weight-stats", { params: { path: { id: run.id }, query } }),
      ),
    refetchInterval: pace(run),
  });

export const useOverview = (run: Run) =>
  useStatistics(run, {
    max_points: OVERVIEW_POINTS,
    statistic: Object.values(KINDS).flatMap(({ brief }) => brief.map(({ key }) => key)),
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
