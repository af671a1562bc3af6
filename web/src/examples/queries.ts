// Read what a classifier made of its examples. Keys under "checkpoints" go stale with each epoch.
import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Run, Schemas } from "../api/types";
import type { Choice, Split } from "./view";

export type Example = Schemas["RecordedExample"];

/** It lists the split's recorded epochs too. One that is not validated may end with no event. */
export const useClassLosses = ({ id, epoch }: Run, split: Split) =>
  useQuery({
    queryKey: ["run", id, "checkpoints", "class-losses", split, epoch],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/runs/{id}/class-losses", { params: { path: { id }, query: { split } } }),
      ),
    placeholderData: keepPreviousData,
  });

export const useExamples = (id: string, choice: Choice, limit: number) =>
  useInfiniteQuery({
    queryKey: ["run", id, "examples", choice, limit],
    queryFn: async ({ pageParam: cursor, signal }) => {
      const params = { path: { id }, query: { ...choice, limit, cursor } };
      const page = await unwrap(api.GET("/api/v1/runs/{id}/examples", { params, signal }));
      const items = page.items.filter((item) => "prediction" in item);
      return { choice, items, count: page.total, next: page.next };
    },
    initialPageParam: null as string | null,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });

const readTrends = (id: string, index: number[]) =>
  unwrap(
    api.GET("/api/v1/runs/{id}/example-losses", { params: { path: { id }, query: { index } } }),
  ).then(({ items }) => items);

export const useTrends = (id: string, indices: number[]) =>
  useQuery({
    queryKey: ["run", id, "checkpoints", "trends", indices],
    queryFn: () => readTrends(id, indices),
    enabled: indices.length > 0,
    placeholderData: keepPreviousData,
  });

/** An example has a name and a label before any epoch has met it, and only then a history. */
export const useHistory = (id: string, index: number) =>
  useQuery({
    queryKey: ["run", id, "checkpoints", "history", index],
    queryFn: async (): Promise<Schemas["ExampleHistory"]> => {
      const [trend] = await readTrends(id, [index]);
      if (trend?.epochs.length === 0) return { ...trend, classes: [], epochs: [] };
      const params = { path: { id, index } };
      const history = await unwrap(api.GET("/api/v1/runs/{id}/examples/{index}", { params }));
      return history as Schemas["ExampleHistory"];
    },
    placeholderData: keepPreviousData,
  });
