// One chart of a run's metrics.
import { useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { Chart } from "./Chart";
import type { ChartPlan } from "./grouping";
import { allCurves, pointsOf, readSeries, useHeld } from "./series";
import { useChartView } from "./view";

export function MetricChart(props: { id: string; plan: ChartPlan; attempt?: number }) {
  const { id, plan, attempt } = props;
  const view = useChartView();
  const selection = { axis: view.axis, zoom: view.zoom, attempt };
  const read = useQueries({
    queries: plan.lines.map(({ name }) => ({
      queryKey: ["run", id, "series", name, selection],
      queryFn: () => readSeries(id, name, selection),
    })),
    combine: allCurves,
  });
  const curves = useHeld(read);
  const lines = useMemo(
    () =>
      curves?.map((curve) => ({
        ...pointsOf(curve),
        label: plan.lines.find(({ name }) => name === curve.name)?.label ?? "",
      })),
    [curves, plan],
  );

  if (!lines) return <p className="loading">{read.failure ?? "Loading…"}</p>;
  if (view.axis === "epoch" && lines.some(({ xs }) => !xs)) {
    return (
      <p className="loading">
        This run has no count of epochs yet. Log a rising series named <code>epoch</code>, or chart
        by step.
      </p>
    );
  }
  return <Chart lines={lines} {...view} />;
}
