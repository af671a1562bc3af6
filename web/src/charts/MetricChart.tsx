// One chart of a run's metrics. It reads and draws nothing while it is off the screen.
import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import type { Series } from "../api/types";
import { useInView } from "../ui/hooks";
import { Chart, type ChartView } from "./Chart";
import type { ChartPlan } from "./grouping";
import { readSeries, type Selection } from "./series";

interface Props {
  id: string;
  plan: ChartPlan;
  view: ChartView & Selection;
}

export function MetricChart({
  wide,
  onWiden,
  ...props
}: Props & { wide: boolean; onWiden: () => void }) {
  const [ref, inView] = useInView();
  const { title } = props.plan;
  return (
    <figure ref={ref} className={`card chart ${wide ? "wide" : ""}`} aria-label={title}>
      <figcaption>
        <span className="clip" title={title}>
          {title}
        </span>
        <button className="link pushed" aria-expanded={wide} onClick={onWiden}>
          {wide ? "Shrink" : "Enlarge"}
        </button>
      </figcaption>
      {inView && <FetchedChart {...props} />}
    </figure>
  );
}

function combine(results: UseQueryResult<Series>[]) {
  const series = results.flatMap(({ data }) => data ?? []);
  return {
    series: series.length === results.length ? series : undefined,
    failure: results.find(({ error }) => error)?.error?.message,
  };
}

function FetchedChart({ id, plan, view }: Props) {
  const selection = { zoom: view.zoom, attempt: view.attempt };
  const { series, failure } = useQueries({
    queries: plan.lines.map(({ name }) => ({
      queryKey: ["run", id, "series", name, selection],
      queryFn: () => readSeries(id, name, selection),
    })),
    combine,
  });
  // The old curve stays up while a zoom or a new line is being read.
  const [held, setHeld] = useState(series);
  if (series && series !== held) setHeld(series);

  const lines = useMemo(
    () =>
      held?.map(({ name, steps, values }) => ({
        label: plan.lines.find((line) => line.name === name)?.label ?? "",
        steps,
        values: values.map(Number),
      })),
    [held, plan],
  );
  if (lines && (series ?? !failure)) return <Chart lines={lines} {...view} />;
  return <p className="loading">{failure ?? "Loading…"}</p>;
}
