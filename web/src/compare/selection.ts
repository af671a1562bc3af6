// Which runs are compared, hidden and highlighted, as the address holds it; and each one's pen.
import { useMemo } from "react";
import type { RunBrief } from "../api/types";
import type { Pen } from "../charts/lines";
import { changeView, useAddress } from "../shell/address";

/** As many as the API reads at once. */
export const MOST_RUNS = 1000;

const COLOURS = 7;
const DASHES = [undefined, [6, 3], [2, 2]];

export interface Entry {
  run: RunBrief;
  /** The run's name, with the start of its id if another has that name. */
  label: string;
  pen: Pen;
}

/** Dashes tell up to three rounds of the colours apart. Among more lines they are only noise. */
export function entriesOf(runs: RunBrief[]): Entry[] {
  const names = runs.map(({ name }) => name);
  const dashed = runs.length <= COLOURS * DASHES.length;
  return runs.map((run, n) => ({
    run,
    label:
      names.indexOf(run.name) === names.lastIndexOf(run.name)
        ? run.name
        : `${run.name} (${run.id.slice(0, 6)})`,
    pen: {
      colour: `line-${(n % COLOURS) + 1}`,
      dash: dashed ? DASHES[Math.floor(n / COLOURS)] : undefined,
    },
  }));
}

function useList(key: string) {
  const text = useAddress().query.get(key) ?? "";
  return useMemo(() => [...new Set(text.split(",").filter(Boolean))], [text]);
}

export function useSelection() {
  const [refs, hidden] = [useList("runs"), useList("hide")];
  const pinned = useAddress().query.get("highlight") ?? undefined;
  /** The address may have only the start of an id. */
  const without = (list: string[], ids: string[]) =>
    list.filter((ref) => !ids.some((id) => id.startsWith(ref)));
  const remove = (ids: string[]) =>
    changeView({
      runs: without(refs, ids).join(),
      hide: without(hidden, ids).join(),
      highlight: pinned && !ids.includes(pinned) ? pinned : null,
    });
  return {
    refs,
    hidden,
    pinned,
    remove,
    has: (id: string) => refs.some((ref) => id.startsWith(ref)),
    add: (ids: string[]) => changeView({ runs: [...without(refs, ids), ...ids].join() }),
    hide: (ids: string[]) => changeView({ hide: ids.join() }),
    pin: (id: string) => changeView({ highlight: id === pinned ? null : id }),
    swap: (a: string, b: string) => {
      const other = (ref: string) => (a.startsWith(ref) ? b : b.startsWith(ref) ? a : ref);
      changeView({ runs: refs.map(other).join() });
    },
  };
}
