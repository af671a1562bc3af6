// Read the rows around those in view. They come in one reply, so no run is missed or shown twice.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { every } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { RunBrief } from "../api/types";
import { type Key, writeKeys } from "./keys";
import type { Search } from "./search";
import { covers, type Span, type Stretch, widened } from "./spans";

export const ROW_HEIGHT = 48;
/** Rows that are read beyond each edge of the view. */
const MARGIN = 20;

/** With what they were read for, since they stay on show while the next are on their way. */
export interface Rows extends Stretch<RunBrief> {
  search: Search;
  columns: Key[];
}

export const identityOf = (search: Search) => JSON.stringify(search);

export function useRows(search: Search, columns: Key[] | undefined, firstRow: number) {
  const inView = useRef<Span & { list: string }>(null);
  const query = useQuery({
    queryKey: ["runs", search, columns],
    enabled: columns !== undefined,
    placeholderData: keepPreviousData,
    // Polled, because no stream tells of new runs.
    refetchInterval: every(1500),
    queryFn: async (): Promise<Rows> => {
      const opening = { start: firstRow, end: firstRow + Math.ceil(innerHeight / ROW_HEIGHT) };
      const view = inView.current?.list === identityOf(search) ? inView.current : opening;
      const { start, end } = widened(view, MARGIN);
      const open = columns?.filter(({ entity }) => entity !== "attributes") ?? [];
      const fields = ["tags", writeKeys(open)].filter(Boolean).join(",");
      const query = { ...search, fields, offset: start, limit: end - start };
      const { items, total } = await unwrap(api.GET("/api/v1/runs", { params: { query } }));
      return { offset: start, items, total, search, columns: columns ?? [] };
    },
  });

  /** One request at a time, so that dragging the scroll bar skips what it passes. */
  const follow = (view: Span) => {
    const { data, isFetching, isError, refetch } = query;
    if (!data) return;
    inView.current = { ...view, list: identityOf(data.search) };
    if (!isFetching && !isError && !covers(data, widened(view, MARGIN / 2))) void refetch();
  };
  return { query, follow };
}

/** Any stretch of the list, with no metrics or params. */
export async function readSpan(search: Search, { start, end }: Span): Promise<RunBrief[]> {
  const runs: RunBrief[] = [];
  let from: { offset: number } | { cursor: string } | null = { offset: start };
  while (from && runs.length < end - start) {
    const limit = Math.min(1000, end - start - runs.length);
    const query = { ...search, ...from, fields: "id", limit };
    const page: { items: RunBrief[]; next: string | null } = await unwrap(
      api.GET("/api/v1/runs", { params: { query } }),
    );
    runs.push(...page.items);
    from = page.next ? { cursor: page.next } : null;
  }
  return runs;
}
