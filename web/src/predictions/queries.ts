// Read a run's predictions and their items.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, SERVER, unwrap } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { useJobs } from "../inferences/jobs";

export type Prediction = Schemas["Prediction"];
export type Item = Schemas["PredictionItem"];

/** The longest page that the server gives. */
export const MOST_ITEMS = 1000;

export const predictionUrl = ({ id }: Prediction, rest: string) =>
  `${SERVER}/api/v1/predictions/${id}/${rest}`;

export const usePredictions = (run: Run) =>
  useJobs(run, "prediction", (query) =>
    unwrap(api.GET("/api/v1/runs/{id}/predictions", { params: { path: { id: run.id }, query } })),
  );

/** The first `limit`, which must all be there. An item never changes. */
export const useItems = ({ id }: Prediction, limit: number) =>
  useQuery({
    queryKey: ["prediction", id, limit],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/predictions/{id}/items", { params: { path: { id }, query: { limit } } }),
      ),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
