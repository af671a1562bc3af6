// The runs' settings against their results: a scatter of any pair, and a table of what differs.
import { useMemo } from "react";
import { byImportance } from "../charts/grouping";
import { own } from "../list/columns";
import { canWrite, writeKeys } from "../list/keys";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { betterEnd, differingParams, headlineMetrics, numberOf, STATISTICS } from "./differences";
import type { Statistic } from "./differences";
import { DifferenceTable } from "./DifferenceTable";
import { useRuns } from "./queries";
import { Scatter } from "./Scatter";
import type { Entry } from "./selection";

interface Props {
  entries: Entry[];
  shown: Entry[];
  counts: Record<string, number>;
}

export function ParamsView({ entries, shown, counts }: Props) {
  const { query } = useAddress();
  const names = useMemo(() => Object.keys(counts).sort(byImportance), [counts]);
  const headlines = useMemo(() => headlineMetrics(counts, entries.length), [counts, entries]);
  const metric = names.find((name) => name === query.get("metric")) ?? headlines[0] ?? names[0];
  const metrics = [...new Set([...headlines, metric ?? []].flat())];

  const keys = metrics.map((name) => ({ entity: "metrics" as const, name }));
  const summaries = keys.every(canWrite) ? writeKeys(keys) : "summary";
  const ids = entries.map(({ run }) => run.id);
  const read = useRuns(ids, `params,${summaries || "name"}`);
  const detailed = useMemo(() => {
    const runs = new Map(read.data?.map(({ ref, run }) => [ref, run]));
    return shown.flatMap((entry) => {
      const run = runs.get(entry.run.id);
      return run ? { ...entry, run } : [];
    });
  }, [read.data, shown]);
  const params = useMemo(() => differingParams(detailed.map(({ run }) => run)), [detailed]);

  return (
    <Loaded query={read} what="the params">
      {() => (
        <>
          <DifferenceTable entries={detailed} params={params} metrics={metrics} />
          {metric && params[0] && (
            <ScatterCard entries={detailed} differing={params} metrics={names} metric={metric} />
          )}
        </>
      )}
    </Loaded>
  );
}

function ScatterCard(props: {
  entries: Entry[];
  differing: string[];
  metrics: string[];
  metric: string;
}) {
  const { entries, differing, metrics, metric } = props;
  const { query } = useAddress();
  const all = new Set(entries.flatMap(({ run }) => Object.keys(run.params)));
  const alike = [...all].filter((name) => !differing.includes(name)).sort();
  const isNumeric = (name: string) =>
    entries.some(({ run }) => numberOf(own(run.params, name)) !== undefined);
  const usual = differing.find(isNumeric) ?? differing[0] ?? "";
  const param = [...all].find((name) => name === query.get("param")) ?? usual;
  const statistics = Object.keys(STATISTICS) as Statistic[];
  const statistic = statistics.find((name) => name === query.get("of")) ?? betterEnd(metric);
  const options = (names: string[]) =>
    names.map((name) => (
      <option key={name} value={name}>
        {name}
      </option>
    ));
  return (
    <figure className="card padded scatter" aria-label="Scatter">
      <figcaption className="row">
        <select
          aria-label="Statistic"
          value={statistic}
          onChange={({ target }) => changeView({ of: target.value })}
        >
          {statistics.map((name) => (
            <option key={name} value={name}>
              {STATISTICS[name]}
            </option>
          ))}
        </select>
        <select
          aria-label="Metric"
          value={metric}
          onChange={({ target }) => changeView({ metric: target.value, of: null })}
        >
          {options(metrics)}
        </select>
        against
        <select
          aria-label="Param"
          value={param}
          onChange={({ target }) => changeView({ param: target.value })}
        >
          <optgroup label="Those that differ">{options(differing)}</optgroup>
          {alike.length > 0 && <optgroup label="The rest">{options(alike)}</optgroup>}
        </select>
      </figcaption>
      <Scatter {...{ entries, param, metric, statistic }} />
    </figure>
  );
}
