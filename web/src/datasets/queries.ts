// Read data sets, their examples and their problems.
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, SERVER, unwrap } from "../api/client";
import type { Dataset } from "../api/types";
import { addressOf, type Split } from "./versions";

const pace = (datasets: Dataset[] = []) =>
  datasets.some(({ state }) => state === "importing") ? 1000 : 10_000;

export const LISTING = ["datasets"];

export const useDatasets = () =>
  useQuery({
    queryKey: LISTING,
    queryFn: () => allPages((query) => unwrap(api.GET("/api/v1/datasets", { params: { query } }))),
    refetchInterval: (query) => every(pace(query.state.data))(query),
  });

const PAGED = {
  initialPageParam: null as string | null,
  getNextPageParam: ({ next }: { next: string | null }) => next,
  // A version never changes once its import has ended.
  staleTime: "static",
} as const;

export function useExamples(dataset: Dataset, split: Split, label: string | null, limit: number) {
  const path = { name: addressOf(dataset) };
  return useInfiniteQuery({
    ...PAGED,
    queryKey: ["datasets", path.name, "examples", split, label],
    queryFn: ({ pageParam: cursor }) => {
      const params = { path, query: { split, label, limit, cursor } };
      return unwrap(api.GET("/api/v1/datasets/{name}/examples", { params }));
    },
  });
}

export function useProblems(dataset: Dataset) {
  const path = { name: addressOf(dataset) };
  return useInfiniteQuery({
    ...PAGED,
    queryKey: ["datasets", path.name, "problems"],
    queryFn: ({ pageParam: cursor }) =>
      unwrap(api.GET("/api/v1/datasets/{name}/problems", { params: { path, query: { cursor } } })),
  });
}

export function pictureUrl(dataset: Dataset, index: number, view: Record<string, string> = {}) {
  const name = encodeURIComponent(addressOf(dataset));
  const query = new URLSearchParams(view).toString();
  return `${SERVER}/api/v1/datasets/${name}/examples/${index}/image?${query}`;
}
