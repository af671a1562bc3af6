// Read series for charts. Those asked for at the same moment share one request, if small.
import { useState } from "react";
import { api, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import type { Range } from "./axes";
import type { Axis } from "./xAxes";

type Curve = Schemas["RunSeries"];

/** More than a point for each pixel. The server keeps the extremes of every stretch. */
export const MAX_POINTS = 1200;
const GATHER_MS = 10;
const FEW_RUNS = 20;

export interface Selection {
  axis?: Axis;
  zoom?: Range;
  attempt?: number;
  points?: number;
}

const gathering = new Map<string, { names: string[]; reply: Promise<{ items: Curve[] }> }>();

let turn: Promise<unknown> = Promise.resolve();

/** A crowded chart is drawn while the next is read, and one that was scrolled past is skipped. */
function readInTurn(body: Schemas["SeriesQuery"], signal?: AbortSignal) {
  const reply = turn.then(() => unwrap(api.POST("/api/v1/series/query", { body, signal })));
  turn = reply.catch(() => null);
  return reply;
}

/** A run that lacks the series has no curve. */
export async function readCurves(
  runs: string[],
  name: string,
  selection: Selection,
  signal?: AbortSignal,
) {
  const { axis, zoom, attempt, points = MAX_POINTS } = selection;
  const query = { runs, axis, attempt, max_points: points, from_x: zoom?.[0], to_x: zoom?.[1] };
  if (runs.length > FEW_RUNS) return (await readInTurn({ ...query, names: [name] }, signal)).items;
  const key = JSON.stringify(query);
  let batch = gathering.get(key);
  if (!batch) {
    const names: string[] = [];
    const reply = new Promise((wake) => setTimeout(wake, GATHER_MS)).then(() => {
      gathering.delete(key);
      return unwrap(api.POST("/api/v1/series/query", { body: { ...query, names } }));
    });
    gathering.set(key, (batch = { names, reply }));
  }
  batch.names.push(name);
  return (await batch.reply).items.filter((curve) => curve.name === name);
}

export async function readSeries(run: string, name: string, selection: Selection): Promise<Curve> {
  const [found] = await readCurves([run], name, selection);
  return found ?? { run, name, count: 0, steps: [], values: [], times: [], xs: [], restarts: [] };
}

export const pointsOf = ({ steps, values, xs, restarts }: Curve) => ({
  steps,
  values: values.map(Number),
  xs: xs ?? undefined,
  restarts,
});

/** For `useQueries`: every query's curves once all are there, and else the first failure. */
export function allCurves(results: { data?: Curve | Curve[]; error: Error | null }[]) {
  const arrived = results.every(({ data }) => data);
  return {
    curves: arrived ? results.flatMap(({ data }) => data ?? []) : undefined,
    failure: results.find(({ error }) => error)?.error?.message,
  };
}

/** The old curves stay up while a zoom or a new line is being read, unless that fails. */
export function useHeld({ curves, failure }: ReturnType<typeof allCurves>) {
  const [held, setHeld] = useState(curves);
  if (curves && curves !== held) setHeld(curves);
  return curves ?? (failure ? undefined : held);
}
