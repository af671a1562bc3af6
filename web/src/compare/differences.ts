// What tells the compared runs apart: the params that differ, and the metrics that matter most.
import type { RunBrief } from "../api/types";
import { NUMBER } from "../form/numbers";
import { formatSetting } from "../format";
import { type Listed, metricColumns, own, paramColumns } from "../list/columns";

export const STATISTICS = { last: "last", min: "lowest", max: "highest" } as const;
export type Statistic = keyof typeof STATISTICS;

const HEADLINES = 2;

/** MLflow's clients send every param as text, so "0.10" is a number too. */
export function numberOf(value: unknown): number | undefined {
  const numeric = typeof value === "string" && NUMBER.test(value);
  const number = numeric || typeof value === "number" ? Number(value) : NaN;
  // Past this, two long seeds or ids would round to one number.
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

/** In the run list's order, and then those that it leaves out, such as defaults that follow others. */
export function differingParams(runs: Listed[]): string[] {
  const queued = runs.filter(({ kind }) => kind === "queued");
  const differs = (name: string) => {
    // A script's run lacks every field of a spec, which is no difference worth showing.
    const ofSpec = runs.every((run) => run.kind === "queued" || !Object.hasOwn(run.params, name));
    const values = (ofSpec ? queued : runs).map((run) => own(run.params, name));
    return new Set(values.map((value) => numberOf(value) ?? formatSetting(value))).size > 1;
  };
  const names = new Set([...paramColumns(runs), ...runs.flatMap((run) => Object.keys(run.params))]);
  return [...names].filter(differs);
}

/** `counts` says how many of the runs have each metric. */
export function headlineMetrics(counts: Record<string, number>, runCount: number): string[] {
  const metrics = Object.entries(counts).map(([name, run_count]) => ({ name, run_count }));
  const scores = metrics.filter(({ name }) => !/(^|\/)epoch$/.test(name));
  return metricColumns(scores, runCount).slice(0, HEADLINES);
}

/** A sweep draws its numbers with 17 digits. They are cut short, unless two would then look alike. */
export function settingTexts(values: unknown[]): string[] {
  const full = values.map(formatSetting);
  const short = values.map((value) => {
    const [number, text] = [numberOf(value), formatSetting(value)];
    const isLong = number !== undefined && !Number.isInteger(number) && text.length > 10;
    return isLong ? String(Number(number.toPrecision(6))) : text;
  });
  return new Set(short).size === new Set(full).size ? short : full;
}

/** A guess from the name, so pages say "lowest" or "highest", and never "best". */
export const betterEnd = (metric: string): Statistic =>
  /loss|error|perplexity|(^|[/_])(r?mse|mae|err|wer|cer|ppl|nll)($|[/_])/i.test(metric)
    ? "min"
    : "max";

export function scoreOf(run: RunBrief, metric: string, statistic: Statistic) {
  const value = own(run.summary, metric)?.[statistic];
  return value === null || value === undefined ? undefined : Number(value);
}
