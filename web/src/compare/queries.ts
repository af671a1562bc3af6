// Read the compared runs, and of their metrics only what is asked for. All is polled while any of
// them trains: a stream would carry every point of every series, on the screen or not.
import { keepPreviousData, useQueries, useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, ofRun, Refusal, unwrap } from "../api/client";
import type { RunBrief } from "../api/types";
import { allCurves, MAX_POINTS, readCurves, type Selection } from "../charts/series";

const [LIVE_MS, NAMES_MS, IDLE_MS] = [2000, 6000, 15_000];
const IDS_AT_ONCE = 100;
const FULL_ID = /^[0-9a-f]{32}$/;

/** Shared among a chart's runs, down to a floor for each. */
const [POINTS_A_CHART, FEWEST_POINTS] = [12_000, 120];

const isRunning = ({ state }: RunBrief) => state === "running";
const mayRun = (run: RunBrief) => isRunning(run) || run.state === "queued";
const idsOf = (runs: RunBrief[]) => runs.map(({ id }) => id).sort();

/** Changes when a run that is not polled has changed. */
const standing = (runs: RunBrief[]) =>
  runs.map((run) => [run.id, run.state, isRunning(run) || run.step].join()).sort();

async function listRuns(ids: string[], fields: string) {
  const filter = `id in (${ids.map((id) => `'${id}'`).join()})`;
  const params = { query: { filter, fields, limit: IDS_AT_ONCE } };
  return (await unwrap(api.GET("/api/v1/runs", { params }))).items;
}

/** The list leaves out the trash, and takes no short ids. */
const findRun = (ref: string) =>
  unwrap(api.GET("/api/v1/runs/{id}", ofRun(ref))).catch((error: unknown) => {
    if (error instanceof Refusal) return null;
    throw error;
  });

/** By what the address calls each run; null where there is none. */
async function readRuns(refs: string[], fields: string) {
  const ids = refs.filter((ref) => FULL_ID.test(ref));
  const pages = Array.from({ length: Math.ceil(ids.length / IDS_AT_ONCE) }, (_, n) =>
    listRuns(ids.slice(n * IDS_AT_ONCE, (n + 1) * IDS_AT_ONCE), fields),
  );
  const listed = new Map((await Promise.all(pages)).flat().map((run) => [run.id, run]));
  return Promise.all(
    refs.map(async (ref) => ({ ref, run: listed.get(ref) ?? (await findRun(ref)) })),
  );
}

/** `fields` says which params and summaries they carry, as in the API. */
export const useRuns = (refs: string[], fields = "name") =>
  useQuery({
    queryKey: ["compare", "runs", refs.toSorted(), fields],
    queryFn: () => readRuns(refs.toSorted(), fields),
    placeholderData: keepPreviousData,
    refetchInterval: (query) =>
      every(query.state.data?.some(({ run }) => run && mayRun(run)) ? LIVE_MS : IDLE_MS)(query),
  });

/** How many of the runs have each metric. */
export const useMetricCounts = (runs: RunBrief[]) =>
  useQuery({
    // A run's first points should not wait for the next poll.
    queryKey: ["compare", "names", standing(runs), runs.filter(({ step }) => step).length],
    queryFn: async () =>
      (await unwrap(api.POST("/api/v1/series/names", { body: { runs: idsOf(runs) } }))).run_counts,
    placeholderData: keepPreviousData,
    refetchInterval: every(runs.some(isRunning) && NAMES_MS),
  });

/** Those that train are read apart from the rest, which need not be read again. */
export function useCurves(runs: RunBrief[], name: string, { axis, zoom }: Selection) {
  const share = Math.floor(POINTS_A_CHART / runs.length);
  const selection = { axis, zoom, points: Math.max(FEWEST_POINTS, Math.min(MAX_POINTS, share)) };
  const groups = [runs.filter(isRunning), runs.filter((run) => !isRunning(run))];
  return useQueries({
    queries: groups
      .filter((group) => group.length)
      .map((group) => ({
        queryKey: ["compare", "series", name, selection, standing(group)],
        queryFn: ({ signal }: { signal: AbortSignal }) =>
          readCurves(idsOf(group), name, selection, signal),
        staleTime: group.some(isRunning) ? 0 : IDLE_MS,
        refetchInterval: every(group.some(isRunning) && LIVE_MS),
      })),
    combine: allCurves,
  });
}

export const useComparison = (a: RunBrief, b: RunBrief, limit: number) =>
  useQuery({
    queryKey: [
      "compare",
      "paired",
      `${a.id} ${b.id}`,
      [a, b].map((run) => [run.state, run.best ?? run.epoch]),
      limit,
    ],
    queryFn: () =>
      unwrap(api.GET("/api/v1/comparisons", { params: { query: { a: a.id, b: b.id, limit } } })),
    placeholderData: keepPreviousData,
  });

export const useSearch = (q: string) =>
  useQuery({
    queryKey: ["compare", "search", q],
    queryFn: () =>
      unwrap(api.GET("/api/v1/runs", { params: { query: { q, fields: "name", limit: 100 } } })),
    placeholderData: keepPreviousData,
  });
