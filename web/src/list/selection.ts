// The runs that are ticked. They stay so through other searches, and a visit to another page.
import { useMutation } from "@tanstack/react-query";
import { useCallback, useEffect, useRef, useState } from "react";
import type { RunBrief } from "../api/types";
import { identityOf, readSpan, type Rows } from "./rows";
import { covers, itemsIn, type Span } from "./spans";

type Ticked = ReadonlyMap<string, RunBrief>;

/** By whether they are in the trash. */
const remembered = new Map<boolean, Ticked>();

function changed(before: Ticked, runs: RunBrief[], on: boolean): Ticked {
  const after = new Map(before);
  for (const run of runs) {
    if (on) after.set(run.id, run);
    else after.delete(run.id);
  }
  return after;
}

export function useSelection(trash: boolean, rows: Rows | undefined) {
  const [ticked, setTicked] = useState<Ticked>(remembered.get(trash) ?? new Map());
  useEffect(() => void remembered.set(trash, ticked), [trash, ticked]);

  // What can be done to a run depends on its state, so the newest reading of each is kept.
  const fresher = rows?.items.filter((run) => (ticked.get(run.id) ?? run).state !== run.state);
  if (fresher?.length) setTicked(changed(ticked, fresher, true));

  const set = useCallback((runs: RunBrief[], on: boolean) => {
    setTicked((before) => changed(before, runs, on));
  }, []);
  const reading = useMutation({
    mutationFn: async ({ of, span, on }: { of: Rows; span: Span; on: boolean }) => {
      set(await readSpan(of.search, span), on);
    },
    onSettled: undefined, // nothing has changed, so nothing needs reading again
  });
  const { mutate } = reading;
  const setSpan = useCallback(
    (span: Span, on: boolean) => {
      if (!rows) return;
      if (covers(rows, span)) set(itemsIn(rows, span), on);
      else mutate({ of: rows, span, on });
    },
    [rows, set, mutate],
  );

  const anchor = useRef<{ list: string; id: string; row: number }>(null);
  /** With `extend`, every row from the one that was last clicked goes the same way. */
  const tick = useCallback(
    (run: RunBrief, row: number, on: boolean, extend: boolean) => {
      if (!rows) return;
      const [last, list] = [anchor.current, identityOf(rows.search)];
      anchor.current = { list, id: run.id, row };
      if (extend && last?.list === list) {
        const index = rows.items.findIndex(({ id }) => id === last.id);
        const from = index < 0 ? last.row : rows.offset + index;
        setSpan({ start: Math.min(from, row), end: Math.max(from, row) + 1 }, on);
      }
      set([run], on);
    },
    [rows, set, setSpan],
  );

  return { ticked, reading, set, setSpan, tick, clear: () => setTicked(new Map()) };
}

export type Selection = ReturnType<typeof useSelection>;
