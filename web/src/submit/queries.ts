// Read what a form offers to choose from.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, ofRun, unwrap } from "../api/client";

/** The newest runs that have been scored, and so have weights to give. */
export const useTrainedRuns = (q: string) =>
  useQuery({
    queryKey: ["form", "trained runs", q],
    queryFn: () => {
      const query = { q, filter: "best.`val/loss` is not null", fields: "params.model.name" };
      return unwrap(api.GET("/api/v1/runs", { params: { query } }));
    },
    placeholderData: keepPreviousData,
  });

export const useOriginal = (id: string) =>
  useQuery({
    queryKey: ["form", "original", id],
    queryFn: async () => {
      const run = await unwrap(api.GET("/api/v1/runs/{id}", ofRun(id)));
      const choices = await unwrap(api.GET("/api/dashboard/runs/{id}/choices", ofRun(id)));
      return { run, ...choices };
    },
  });
