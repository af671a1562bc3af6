// Several runs side by side.
import { useEffect, useMemo } from "react";
import { ChartGrid } from "../charts/ChartGrid";
import { moveCursor } from "../charts/cursor";
import { planOverlays } from "../charts/grouping";
import { Toolbar } from "../charts/Toolbar";
import { formatCount, plural } from "../format";
import { changedAddress, useAddress, useTitle } from "../shell/address";
import "../styles/compare.css";
import { Empty, Loaded } from "../ui/states";
import { OverlaidChart } from "./OverlaidChart";
import { ParamsView } from "./ParamsView";
import { useMetricCounts, useRuns } from "./queries";
import { RunLegend } from "./RunLegend";
import { RunSearch } from "./RunSearch";
import { entriesOf, type Entry, MOST_RUNS, useSelection } from "./selection";
import { Verdict } from "./Verdict";

export function ComparePage() {
  const { refs, hidden, hide, remove } = useSelection();
  const query = useRuns(refs.slice(0, MOST_RUNS));
  const found = useMemo(() => new Map(query.data?.map(({ ref, run }) => [ref, run])), [query.data]);
  const entries = useMemo(() => {
    const runs = refs.flatMap((ref) => found.get(ref) ?? []);
    return entriesOf([...new Map(runs.map((run) => [run.id, run])).values()]);
  }, [refs, found]);
  const shown = useMemo(
    () => entries.filter(({ run }) => !hidden.includes(run.id)),
    [entries, hidden],
  );
  const missing = refs.filter((ref) => found.get(ref) === null);
  const title = entries.length ? `Compare ${plural(entries.length, "run")}` : "Compare";
  useTitle(title);
  // A link that is followed is gone before the pointer can leave it.
  useEffect(() => () => moveCursor({}), []);

  const [a, b] = shown.length === 2 ? shown : [];
  return (
    <>
      <h1>{title}</h1>
      {missing.length > 0 && (
        <p role="alert" className="notice warning">
          No run, or more than one, has the id {missing.join(" or ")}.{" "}
          <button onClick={() => remove(missing)}>Leave out</button>
        </p>
      )}
      {refs.length > MOST_RUNS && (
        <p className="notice warning">Only the first {formatCount(MOST_RUNS)} are compared.</p>
      )}
      <div className="compare">
        <aside className="card" aria-label="Runs">
          <RunSearch open={!refs.length} />
          {entries.length > 0 && <RunLegend entries={entries} />}
        </aside>
        <div className="stack">
          {a && b && <Verdict key={a.run.id + b.run.id} a={a} b={b} />}
          <Loaded query={query} what="the runs" remedy={<a href="#/">Go to the runs</a>}>
            {() =>
              shown.length ? (
                <Views entries={entries} shown={shown} />
              ) : entries.length ? (
                <Empty title="Every run is hidden">
                  <button onClick={() => hide([])}>Show them</button>
                </Empty>
              ) : (
                <Empty title="Choose runs to compare">
                  <p>
                    Tick them under the search box, or in <a href="#/">the list of runs</a>. Two
                    runs also get a verdict on which is better.
                  </p>
                </Empty>
              )
            }
          </Loaded>
        </div>
      </div>
    </>
  );
}

function Views({ entries, shown }: { entries: Entry[]; shown: Entry[] }) {
  const { hash, query } = useAddress();
  const onParams = query.get("view") === "params";
  const counts = useMetricCounts(entries.map(({ run }) => run));
  return (
    <>
      <nav aria-label="Comparison" className="tabs underlined">
        <a href={changedAddress(hash, { view: null })} aria-current={!onParams && "page"}>
          Charts
        </a>
        <a href={changedAddress(hash, { view: "params" })} aria-current={onParams && "page"}>
          Params and scores
        </a>
      </nav>
      <Loaded query={counts} what="the metrics">
        {(data) =>
          onParams ? (
            <ParamsView entries={entries} shown={shown} counts={data} />
          ) : (
            <Charts entries={entries} shown={shown} names={Object.keys(data)} />
          )
        }
      </Loaded>
    </>
  );
}

function Charts({ names, ...runs }: { entries: Entry[]; shown: Entry[]; names: string[] }) {
  if (!names.length) {
    return (
      <Empty title="No metrics yet">
        <p>Charts appear here as soon as one of these runs reports a number.</p>
      </Empty>
    );
  }
  return (
    <>
      <Toolbar />
      <ChartGrid names={names} plan={planOverlays}>
        {({ title }) => <OverlaidChart name={title} {...runs} />}
      </ChartGrid>
    </>
  );
}
