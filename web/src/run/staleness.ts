// Which parts of a run's page an event makes stale, and how often they are read again.
import type { MetricsEvent } from "../api/types";

export const EVENT_NAMES = [
  "state",
  "metrics",
  "log",
  "checkpoint",
  "finding",
  "rewind",
  "reload",
] as const;
export const EVERYTHING = "*";

export function staleAfter(name: (typeof EVENT_NAMES)[number], data: string): string[] {
  switch (name) {
    case "metrics": {
      const { complete, series } = JSON.parse(data) as MetricsEvent;
      // A batch that was cut short may not even name all of its series.
      const names = complete ? series.map((points) => `series:${points.name}`) : ["series"];
      return ["run", ...names];
    }
    case "log":
      return ["log"];
    case "checkpoint":
      return ["run", "checkpoints"];
    case "finding":
      return ["run", "findings"];
    default:
      return [EVERYTHING];
  }
}

/** `key` is what follows the run's id in a query's key. */
export function isStale([part = "run", name]: readonly unknown[], stale: Set<string>): boolean {
  const labels = [EVERYTHING, part, part === "series" && `series:${String(name)}`];
  return labels.some((label) => stale.has(label as string));
}

/** Acts at once, then on all that gathered meanwhile. A slow server is given longer rests. */
export function paced(restMs: number, act: (items: Set<string>) => Promise<void>) {
  let waiting = new Set<string>();
  let busy = false;
  const drain = async () => {
    busy = true;
    while (waiting.size) {
      const [items, start] = [waiting, Date.now()];
      waiting = new Set();
      await act(items);
      await new Promise((wake) => setTimeout(wake, Math.max(restMs, Date.now() - start)));
    }
    busy = false;
  };
  return (items: string[]) => {
    for (const item of items) waiting.add(item);
    if (!busy) void drain();
  };
}
