// The table of runs, with columns chosen from the runs in it.
import type { RunBrief } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { FindingsMark } from "../findings/marks";
import { formatSetting, formatValue } from "../format";
import type { Changes } from "../shell/address";
import { Age, Progress, StateBadge } from "../ui/status";
import {
  bestMetrics,
  metricColumns,
  paramColumns,
  paramOf,
  searchKey,
  withSorted,
} from "./columns";
import { useTrends } from "./trends";

interface Props {
  runs: RunBrief[];
  sort: string;
  onSearch: (changes: Changes) => void;
}

export function RunTable({ runs, sort, onSearch }: Props) {
  const bests = bestMetrics(runs);
  const metrics = withSorted(metricColumns(runs), "metrics", sort);
  const params = withSorted(paramColumns(runs), "params", sort);
  const trend = metrics.includes("train/loss") ? "train/loss" : metrics[0];
  const trends = useTrends(runs, trend);
  const manyProjects = new Set(runs.map((run) => run.project)).size > 1;

  const heading = (label: string, key: string | null, above = "", className = "") => {
    const order = sort === key ? "ascending" : sort === `-${key ?? ""}` ? "descending" : undefined;
    const next = order === "ascending" ? `-${sort}` : order ? null : key;
    return (
      <th key={above + label} scope="col" aria-sort={order} className={className}>
        <button disabled={!key} title={label} onClick={() => onSearch({ sort: next })}>
          <small className="clip">{above}</small> <span className="clip">{label}</span>
        </button>
      </th>
    );
  };
  const paramHeading = (name: string) => {
    const [, section = "", field = name] = /^(.+)\.(.+)$/s.exec(name) ?? [];
    return heading(field, searchKey("params", name), section, "param");
  };

  return (
    <div className="card scrolls">
      <table aria-label="Runs" className="runs">
        <thead>
          <tr>
            {heading("Name", "name")}
            {heading("State", "state")}
            {heading("Steps", "step")}
            {bests.map((name) => heading(name, searchKey("best", name), "best", "number"))}
            {metrics.map((name) => heading(name, searchKey("metrics", name), "last", "number"))}
            {params.map(paramHeading)}
            {heading("Created", "created_at", "", "number")}
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => {
            const curve = trends.get(run.id);
            return (
              <tr key={run.id}>
                <th scope="row">
                  <a className="clip name" href={`#/runs/${run.id}`} title={run.name}>
                    {run.name}
                  </a>
                  {manyProjects && (
                    <button
                      className="link clip"
                      title="Show only this project"
                      onClick={() => onSearch({ project: run.project })}
                    >
                      {run.project}
                    </button>
                  )}
                </th>
                <td>
                  <StateBadge state={run.state} />
                  <FindingsMark run={run} />
                  {run.state_reason && (
                    <small className="reason" title={run.state_reason}>
                      {run.state_reason}
                    </small>
                  )}
                </td>
                <td>
                  <Progress run={run} />
                </td>
                {bests.map((name) => (
                  <td key={name} className={`number ${name === run.best?.metric ? "strong" : ""}`}>
                    {formatValue(run.best?.metrics[name])}
                  </td>
                ))}
                {metrics.map((name) => (
                  <td key={name} className="number">
                    <span className="trend">
                      {name === trend && curve && <Sparkline {...curve} />}
                      <span>{formatValue(run.summary[name]?.last)}</span>
                    </span>
                  </td>
                ))}
                {params.map((name) => {
                  const setting = formatSetting(paramOf(run, name)).slice(0, 500);
                  return (
                    <td key={name} className="param">
                      <span className="clip" title={setting}>
                        {setting}
                      </span>
                    </td>
                  );
                })}
                <td className="number muted">
                  <Age of={run.created_at} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
