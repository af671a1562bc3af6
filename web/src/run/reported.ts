// What a tracked run's script has sent besides its series. It is polled: no event tells of it.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, unwrap } from "../api/client";
import type { Run } from "../api/types";

const polled = (run: Run) => ({
  enabled: run.kind === "tracked",
  refetchInterval: every(run.state === "running" && 3000),
});

/** The epochs that have a confusion matrix, in order. */
export const useReportedEpochs = (run: Run) =>
  useQuery({
    queryKey: ["run", run.id, "reported", "epochs"],
    queryFn: async () => {
      const path = { id: run.id };
      const rows = await allPages((query) =>
        unwrap(api.GET("/api/v1/runs/{id}/epochs", { params: { path, query } })),
      );
      return rows.map(({ epoch }) => epoch).sort((a, b) => a - b);
    },
    ...polled(run),
  });

export const useHasLayers = (run: Run) =>
  useQuery({
    queryKey: ["run", run.id, "reported", "layers"],
    queryFn: async () => {
      // Past every log point, so that only the names are read.
      const params = { path: { id: run.id }, query: { from_step: Number.MAX_SAFE_INTEGER } };
      const stats = await unwrap(api.GET("/api/v1/runs/{id}/weight-stats", { params }));
      return stats.param_names.length > 0;
    },
    ...polled(run),
  });
