// The small curves in the run list. Only a run that has new points is read again.
import { useQuery } from "@tanstack/react-query";
import { cache } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { RunBrief, Series } from "../api/types";
import { own } from "./columns";

type Trends = Map<string, Series>;

const MOST_KEPT = 300;

export function useTrends(runs: RunBrief[], name = ""): Trends {
  const counts = runs.flatMap(({ id, summary }) => {
    const count = own(summary, name)?.count;
    return count ? [{ id, count }] : [];
  });
  const { data } = useQuery({
    queryKey: ["trends", name, counts],
    gcTime: 5000,
    placeholderData: (held: Trends | undefined, query) =>
      query?.queryKey[1] === name ? held : undefined,
    queryFn: async () => {
      const earlier = cache.getQueriesData<Trends>({ queryKey: ["trends", name] });
      const kept = [...(earlier.findLast(([, held]) => held)?.[1] ?? [])];
      const trends: Trends = new Map(kept.slice(-MOST_KEPT));
      const stale = counts.filter(({ id, count }) => trends.get(id)?.count !== count);
      if (stale.length) {
        const body = { runs: stale.map(({ id }) => id), names: [name], max_points: 60 };
        const { items } = await unwrap(api.POST("/api/v1/series/query", { body }));
        for (const series of items) trends.set(series.run, series);
      }
      return trends;
    },
  });
  return data ?? new Map<string, Series>();
}
