// Keep a run's page current from its stream of events.
//
// An event says what changed, and that part is read again, if it is on the screen. Patching
// events into what was read would need the server's thinning, ordering and rewinding over again
// here; this way a live chart is always the chart that a reload would draw.
import type { Query } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { cache } from "../api/cache";
import { runUrl } from "../api/client";
import type { Run } from "../api/types";
import { usePageVisible } from "../ui/hooks";
import { hasEnded } from "../ui/status";
import { EVENT_NAMES, EVERYTHING, isStale, paced, staleAfter } from "./staleness";

const REFRESH_MS = 400;
const RECONNECT_MS = 2000;

async function refresh(id: string, stale: Set<string>) {
  const filter = {
    queryKey: ["run", id],
    predicate: ({ queryKey }: Query) => isStale(queryKey.slice(2), stale),
  };
  // A read that is under way may be older than the event.
  await cache.cancelQueries(filter);
  await cache.invalidateQueries(filter);
}

function follow(id: string, seen: { current: string }) {
  const refresher = paced(REFRESH_MS, (stale) => refresh(id, stale));
  let source: EventSource;
  let timer: number | undefined;
  const connect = () => {
    source = new EventSource(runUrl(id, `events?after=${seen.current}`));
    for (const name of EVENT_NAMES) {
      source.addEventListener(name, (event: MessageEvent<string>) => {
        seen.current = event.lastEventId;
        refresher(staleAfter(name, event.data));
      });
    }
    // The browser would reconnect by itself, but gives up for good at a proxy's 502.
    source.onerror = () => {
      source.close();
      timer = window.setTimeout(connect, RECONNECT_MS);
    };
  };
  connect();
  return () => {
    clearTimeout(timer);
    source.close();
  };
}

export function useLiveRun(run: Run) {
  const { id } = run;
  const [ended, revision] = [hasEnded(run), String(run.last_event_id)];
  const seen = useRef(revision);

  // A browser has six connections to a server for all its tabs, so a hidden tab gives its up.
  const streaming = usePageVisible() && !ended;
  useEffect(() => (streaming ? follow(id, seen) : undefined), [id, streaming]);

  // The run can be read as ended before its last events arrive, and a script can log after it.
  useEffect(() => {
    if (!ended || seen.current === revision) return;
    seen.current = revision;
    void refresh(id, new Set([EVERYTHING]));
  }, [id, ended, revision]);
}
