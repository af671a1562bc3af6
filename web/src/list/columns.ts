// Choose the columns that tell the listed runs apart.
import type { RunBrief } from "../api/types";
import { byImportance } from "../charts/grouping";
import { isSegmentersDetail } from "../run/task";

export type Listed = Pick<RunBrief, "kind" | "params" | "summary" | "best">;

const MOST_METRICS = 3;
const MOST_PARAMS = 6;

/** Defaults that follow other fields of a spec, and so would show one difference twice. */
const FOLLOWERS =
  /^(schedule\.total_steps|validation\.batch_size|checkpoints\.mode|validation\.(window|regions.*)|watch\.histogram_every_steps|deterministic)$/;

/** A key in the syntax of `sort` and `filter`, which has two kinds of quote and no escapes. */
export function searchKey(entity: string, name: string): string | null {
  if (!name.includes("`")) return `${entity}.\`${name}\``;
  return name.includes('"') ? null : `${entity}."${name}"`;
}

/** Not plain indexing, by which every run would have a param called `constructor`. */
export const paramOf = ({ params }: Listed, name: string) =>
  Object.hasOwn(params, name) ? params[name] : undefined;

function tally(names: string[]) {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

function headlines({ kind, summary }: Listed) {
  const names = Object.keys(summary);
  if (kind === "tracked" || !names.some((name) => name.endsWith("/macro_dice"))) return names;
  return names.filter((name) => !isSegmentersDetail(name) && !name.endsWith("/micro_dice"));
}

/** The metrics that a fair share of the runs have; of those, validation first. */
export function metricColumns(runs: Listed[]): string[] {
  const counts = tally(runs.flatMap(headlines));
  const isVal = (name: string) => Number(/^(val|eval|test)/.test(name));
  const enough = (count: number) => Math.min(count, runs.length / 4);
  return [...counts]
    .filter(([name]) => !/^system\/|^train\/(learning_rate|examples_per_second)$|top5/.test(name))
    .sort(([a, m], [b, n]) => enough(n) - enough(m) || isVal(b) - isVal(a) || byImportance(a, b))
    .slice(0, MOST_METRICS)
    .map(([name]) => name);
}

/** The two metrics that pick most runs' best checkpoints: classifiers and segmenters differ. */
export function bestMetrics(runs: Listed[]): string[] {
  const bests = runs.flatMap((run) => run.best ?? []);
  const commonest = (among: typeof bests) =>
    [...tally(among.map(({ metric }) => metric))].sort(([, m], [, n]) => n - m)[0]?.[0];
  const first = commonest(bests);
  const second = commonest(bests.filter(({ metric }) => metric !== first));
  return [first, second].filter((name) => name !== undefined);
}

export function paramColumns(runs: Listed[]): string[] {
  const counts = tally(runs.flatMap((run) => Object.keys(run.params)));
  const variety = (name: string) => {
    // A script's run lacks every field of a spec, which is no difference worth a column.
    const kinds = new Set(
      runs.filter((run) => paramOf(run, name) !== undefined).map((run) => run.kind),
    );
    const peers = runs.filter((run) => kinds.has(run.kind));
    return new Set(peers.map((run) => JSON.stringify(paramOf(run, name)))).size;
  };
  return [...counts]
    .filter(([name]) => !FOLLOWERS.test(name))
    .map(([name, count]) => ({ name, count, variety: variety(name) }))
    .filter((param) => param.variety > 1)
    .sort((a, b) => b.count - a.count || b.variety - a.variety || a.name.localeCompare(b.name))
    .slice(0, MOST_PARAMS)
    .map((param) => param.name);
}

/** What the list is sorted by stays in view, even if the runs on this page agree on it. */
export function withSorted(names: string[], entity: string, sort: string): string[] {
  const [, sorted, name] = /^-?(\w+)\.[`"](.+)[`"]$/s.exec(sort) ?? [];
  return sorted === entity && name && !names.includes(name) ? [...names, name] : names;
}
