// The scores and params of the table of differences: each run's text, and their order.
import type { RunBrief } from "../api/types";
import { NATURAL } from "../charts/grouping";
import { formatSetting, formatValue } from "../format";
import { own } from "../list/columns";
import { betterEnd, numberOf, scoreOf, settingTexts, STATISTICS } from "./differences";

export interface Field {
  key: string;
  name: string;
  /** A score's statistic. A param has none. */
  detail?: string;
  /** These have an entry for each run. */
  texts: string[];
  ranks: (number | string | undefined)[];
}

export const scoreFields = (runs: RunBrief[], name: string): Field[] =>
  [betterEnd(name), "last" as const].map((statistic) => {
    const ranks = runs.map((run) => scoreOf(run, name, statistic));
    const texts = ranks.map(formatValue);
    return { key: `${statistic}.${name}`, name, detail: STATISTICS[statistic], texts, ranks };
  });

export function paramField(runs: RunBrief[], name: string): Field {
  const values = runs.map(({ params }) => own(params, name));
  const ranks = values.map((value) =>
    value === undefined ? value : (numberOf(value) ?? formatSetting(value)),
  );
  return { key: `params.${name}`, name, texts: settingTexts(values), ranks };
}

/** Compares two runs by their places. Numbers come before text, and NaN and missing values last. */
export const byField =
  ({ ranks }: Field, way: 1 | -1) =>
  (first: number, second: number) => {
    const [a, b] = [ranks[first], ranks[second]];
    const group = (rank: unknown) =>
      typeof rank === "string" ? 1 : rank === undefined || Number.isNaN(rank) ? 2 : 0;
    const within = group(a) === 1 ? NATURAL.compare(String(a), String(b)) : Number(a) - Number(b);
    return group(a) - group(b) || way * within || 0;
  };
