// Read series for charts. Those asked for at the same moment share one request.
import { api, unwrap } from "../api/client";
import type { Series } from "../api/types";
import type { Range } from "./options";

/** More than a point for each pixel. The server keeps the extremes of every stretch. */
const MAX_POINTS = 1200;
const GATHER_MS = 10;

export interface Selection {
  zoom?: Range;
  attempt?: number;
}

const gathering = new Map<string, { names: string[]; reply: Promise<{ items: Series[] }> }>();

export async function readSeries(id: string, name: string, { zoom, attempt }: Selection) {
  const range = { max_points: MAX_POINTS, from_step: zoom?.[0], to_step: zoom?.[1] };
  if (attempt) {
    const params = { path: { id }, query: { ...range, name, attempt } };
    return unwrap(api.GET("/api/v1/runs/{id}/series", { params }));
  }

  const key = JSON.stringify([id, zoom]);
  let batch = gathering.get(key);
  if (!batch) {
    const names: string[] = [];
    const reply = new Promise((wake) => setTimeout(wake, GATHER_MS)).then(() => {
      gathering.delete(key);
      return unwrap(api.POST("/api/v1/series/query", { body: { runs: [id], names, ...range } }));
    });
    gathering.set(key, (batch = { names, reply }));
  }
  batch.names.push(name);
  const found = (await batch.reply).items.find((series) => series.name === name);
  return found ?? { name, count: 0, steps: [], values: [], times: [] };
}
