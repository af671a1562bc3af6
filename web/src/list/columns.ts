// Choose the columns that tell the listed runs apart.
import type { RunBrief, Schemas } from "../api/types";
import { byImportance } from "../charts/grouping";
import { isSegmentersDetail } from "../run/task";
import { attribute, canWrite, distinct, type Key } from "./keys";

export type Listed = Pick<RunBrief, "kind" | "params" | "best">;
type Metric = Pick<Schemas["KeyInUse"], "name" | "run_count">;

const MOST = { best: 2, metrics: 3, params: 6 };

/** Defaults that follow other fields of a spec, and so would show one difference twice. */
const FOLLOWERS =
  /^(schedule\.total_steps|validation\.batch_size|checkpoints\.mode|validation\.(window|regions.*)|watch\.histogram_every_steps|deterministic)$/;

/** Not plain indexing, by which every run would have a param called `constructor`. */
export const own = <Value>(values: Record<string, Value>, name: string) =>
  Object.hasOwn(values, name) ? values[name] : undefined;

function tally(names: string[]) {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

/** The metrics that a fair share of the runs have; of those, validation first. */
export function metricColumns(metrics: Metric[], runCount: number): string[] {
  const segmenters = metrics.find(({ name }) => name.endsWith("/macro_dice"))?.run_count ?? 0;
  const isDetail = (name: string) => isSegmentersDetail(name) || name.endsWith("/micro_dice");
  const isVal = (name: string) => Number(/^(val|eval|test)/.test(name));
  const enough = (count: number) => Math.min(count, runCount / 4);
  return metrics
    .map(({ name, run_count }) => [name, run_count - (isDetail(name) ? segmenters : 0)] as const)
    .filter(([, count]) => count > 0)
    .filter(([name]) => !/^system\/|^train\/(learning_rate|examples_per_second)$|top5/.test(name))
    .sort(([a, m], [b, n]) => enough(n) - enough(m) || isVal(b) - isVal(a) || byImportance(a, b))
    .map(([name]) => name);
}

/** The two metrics that pick most runs' best checkpoints: classifiers and segmenters differ. */
function bestMetrics(runs: Listed[]): string[] {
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
      runs.filter((run) => own(run.params, name) !== undefined).map((run) => run.kind),
    );
    const peers = runs.filter((run) => kinds.has(run.kind));
    return new Set(peers.map((run) => JSON.stringify(own(run.params, name)))).size;
  };
  return [...counts]
    .filter(([name]) => !FOLLOWERS.test(name))
    .map(([name, count]) => ({ name, count, variety: variety(name) }))
    .filter((param) => param.variety > 1)
    .sort((a, b) => b.count - a.count || b.variety - a.variety || a.name.localeCompare(b.name))
    .map((param) => param.name);
}

/** Columns that are `shown` keep their places; new ones only fill the room that is left. */
export function chooseColumns(runs: Listed[], metrics: Metric[], shown: Key[] = []): Key[] {
  const group = (entity: keyof typeof MOST, names: string[]) =>
    distinct([
      ...shown.filter((key) => key.entity === entity),
      ...names.map((name) => ({ entity, name })).filter(canWrite),
    ]).slice(0, MOST[entity]);
  return [
    attribute("state"),
    attribute("step"),
    ...group("best", bestMetrics(runs)),
    ...group("metrics", metricColumns(metrics, runs.length)),
    ...group("params", paramColumns(runs)),
    attribute("created_at"),
  ];
}

/** The metric whose curve is drawn: the training loss if it is shown, else the first. */
export function trendOf(columns: Key[]): Key | undefined {
  const metrics = columns.filter(({ entity }) => entity === "metrics");
  return metrics.find(({ name }) => name === "train/loss") ?? metrics[0];
}
