// Read a run's evaluations, and what each made of its split.
import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { useJobs } from "../inferences/jobs";

export type Evaluation = Schemas["Evaluation"];

const EXAMPLES_SHOWN = 12;

export const useEvaluations = (run: Run) =>
  useJobs(run, "evaluation", (query) =>
    unwrap(api.GET("/api/v1/runs/{id}/evaluations", { params: { path: { id: run.id }, query } })),
  );

/** Of one that has succeeded, whose results never change. */
export const useConfusion = ({ id }: Evaluation) =>
  useQuery({
    queryKey: ["evaluation", id, "confusion"],
    queryFn: () =>
      unwrap(api.GET("/api/v1/evaluations/{id}/confusion", { params: { path: { id } } })),
    staleTime: "static",
  });

export const useWorst = (
  { id }: Evaluation,
  choice: { sort: "loss" | "dice"; label?: string; prediction?: string },
) =>
  useQuery({
    queryKey: ["evaluation", id, "examples", choice],
    queryFn: async () => {
      const params = { path: { id }, query: { ...choice, limit: EXAMPLES_SHOWN } };
      return (await unwrap(api.GET("/api/v1/evaluations/{id}/examples", { params }))).items;
    },
    staleTime: "static",
  });
