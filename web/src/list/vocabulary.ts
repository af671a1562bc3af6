// The keys and values that runs have, for menus and suggestions.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { Scope } from "./search";

const ENTITIES = ["metrics", "params", "tags"] as const;

/** The commonest of each kind, so that thousands of one do not hide the others. */
export function useKeys({ project, trash }: Scope, name: string) {
  const read = (entity: (typeof ENTITIES)[number]) => {
    const query = { project, trash, entity, name, limit: 60 };
    return unwrap(api.GET("/api/v1/search/keys", { params: { query } }));
  };
  return useQuery({
    queryKey: ["keys", project, trash, name],
    queryFn: () => Promise.all(ENTITIES.map(read)),
    placeholderData: keepPreviousData,
  });
}

export function useValues({ project, trash }: Scope, key: string, limit = 50) {
  const query = { project, trash, key, limit };
  const { data } = useQuery({
    queryKey: ["values", query],
    queryFn: () => unwrap(api.GET("/api/v1/search/values", { params: { query } })),
    refetchInterval: every(15_000),
  });
  return data?.items ?? [];
}

export const useProjects = (trash: boolean) =>
  useValues({ project: null, trash }, "project", 1000).toSorted((a, b) =>
    a.value.localeCompare(b.value),
  );
