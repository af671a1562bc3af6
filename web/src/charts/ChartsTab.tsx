// All of a run's metrics, already drawn, under the controls that they share.
import { useMemo, useState } from "react";
import { SERVER } from "../api/client";
import type { Run } from "../api/types";
import { formatCount } from "../format";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { SearchBox } from "../ui/SearchBox";
import { Empty } from "../ui/states";
import { planSections, type Section } from "./grouping";
import { MetricChart } from "./MetricChart";
import type { Range } from "./options";

const CHARTS_AT_ONCE = 60;

function parseZoom(text: string | null): Range | undefined {
  const [from = NaN, to = NaN] = text?.split("_").map(Number) ?? [];
  return Number.isSafeInteger(from) && Number.isSafeInteger(to) && from < to
    ? [from, to]
    : undefined;
}

const onZoom = (range: Range | null) => changeView({ steps: range && range.join("_") });

function useView(run: Run) {
  const { query } = useAddress();
  const starts = [run.parent?.step ?? 0, ...run.attempts.map((attempt) => attempt.start_step)];
  return {
    search: query.get("q") ?? "",
    wide: query.get("wide"),
    log: query.has("log"),
    smoothing: Math.min(0.99, Math.max(0, Number(query.get("smooth")) || 0)),
    zoom: parseZoom(query.get("steps")),
    attempt: run.attempts.find(({ number }) => String(number) === query.get("attempt"))?.number,
    restarts: [...new Set(starts)].filter((step) => step > 0),
    onZoom,
  };
}

type View = ReturnType<typeof useView>;

export function ChartsTab({ run }: { run: Run }) {
  const view = useView(run);
  // As text, so that new points do not sort 2,000 names again. No name can hold a NUL.
  const names = Object.keys(run.summary).join("\0");
  const words = view.search.toLowerCase();
  const sections = useMemo(
    () => planSections(names.split("\0").filter((name) => name.toLowerCase().includes(words))),
    [names, words],
  );

  if (!names && run.kind === "tracked") return <FirstPoint id={run.id} />;
  if (!names) return <NotYet run={run} what="metrics" when="from the first training step" />;
  return (
    <>
      <Toolbar run={run} view={view} />
      {sections.map((section) => (
        <Charts key={section.title} id={run.id} section={section} view={view} />
      ))}
      {!sections.length && (
        <Empty title="No metric matches">
          <button onClick={() => changeView({ q: null })}>Show all metrics</button>
        </Empty>
      )}
    </>
  );
}

function Charts({ id, section, view }: { id: string; section: Section; view: View }) {
  const [shown, setShown] = useState(CHARTS_AT_ONCE);
  const hidden = section.charts.length - shown;
  return (
    <>
      {section.title && <h2 className="clip">{section.title}</h2>}
      <div className="charts">
        {section.charts.slice(0, shown).map((plan) => (
          <MetricChart
            key={plan.lines[0]?.name}
            {...{ id, plan, view }}
            wide={view.wide === plan.title}
            onWiden={() => changeView({ wide: view.wide === plan.title ? null : plan.title })}
          />
        ))}
      </div>
      {hidden > 0 && (
        <p>
          <button onClick={() => setShown(shown * 2)}>
            Show more ({formatCount(hidden)} left)
          </button>
        </p>
      )}
    </>
  );
}

function Toolbar({ run, view }: { run: Run; view: View }) {
  const { zoom } = view;
  return (
    <div className="row toolbar">
      <SearchBox
        aria-label="Find a metric"
        placeholder="Find a metric"
        value={view.search}
        onCommit={(q) => changeView({ q })}
      />
      <label>
        Smoothing
        <input
          type="range"
          max={0.99}
          step={0.01}
          value={view.smoothing}
          onChange={({ target }) => changeView({ smooth: target.valueAsNumber || null })}
        />
      </label>
      <label>
        <input
          type="checkbox"
          checked={view.log}
          onChange={() => changeView({ log: view.log ? null : 1 })}
        />
        Log scale
      </label>
      {(run.attempts.length > 1 || view.attempt) && (
        <select
          aria-label="Attempt"
          value={view.attempt ?? ""}
          onChange={({ target }) => changeView({ attempt: target.value })}
        >
          <option value="">The whole run</option>
          {run.attempts.map(({ number }) => (
            <option key={number} value={number}>
              All that attempt {number} wrote
            </option>
          ))}
        </select>
      )}
      <span className="muted pushed">
        {view.restarts.length > 0 && "Dashes mark a resume or a fork. "}
        {zoom ? `Steps ${zoom.map(formatCount).join(" to ")}` : "Drag across a chart to zoom."}
      </span>
      {zoom && <button onClick={() => onZoom(null)}>Reset zoom</button>}
    </div>
  );
}

function FirstPoint({ id }: { id: string }) {
  return (
    <Empty title="No metrics yet">
      <p>Charts appear here as the run’s script sends numbers:</p>
      <pre>
        {`curl ${SERVER}/api/v1/runs/${id}/metrics \\
  --json '{"series": [{"name": "loss", "steps": [1], "values": [0.9]}]}'`}
      </pre>
    </Empty>
  );
}
