// uPlot gives a chart its canvas, axes and grid. The curves are not its own series: those must
// share their x values, and a hundred runs by time would make a table of millions of cells.
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { formatTick } from "../format";
import { themeColour } from "../shell/theme";
import { linearTicks, logTicks, tickLabels } from "./axes";
import { drawScene } from "./drawing";
import type { Scene } from "./scene";
import { X_AXES } from "./xAxes";

const FONT = "11px Inter, system-ui, sans-serif";

/** A dot or a mark on the very edge is drawn whole. */
const OVERHANG = 5;

function axis(splits: (plot: uPlot, low: number, high: number) => number[]): uPlot.Axis {
  return {
    font: FONT,
    stroke: themeColour("muted"),
    grid: { stroke: themeColour("grid"), width: 1 },
    ticks: { show: false },
    gap: 4,
    // uPlot leaves out an axis unless it finds a spacing of its own, which `splits` then ignores.
    space: Number.MIN_VALUE,
    incrs: [10],
    splits: (plot, _, low, high) => splits(plot, low, high),
    filter: (_, ticks) => ticks,
  };
}

function xAxis(scene: () => Scene): uPlot.Axis {
  const splits = (plot: uPlot, low: number, high: number) => {
    const { ticks, tickLabel } = X_AXES[scene().axis];
    const longest = Math.max(...tickLabels(ticks(low, high, 8), tickLabel).map((t) => t.length), 0);
    return ticks(low, high, Math.max(2, Math.floor(plot.width / Math.max(55, 30 + 7 * longest))));
  };
  const values = (_: uPlot, ticks: number[]) => tickLabels(ticks, X_AXES[scene().axis].tickLabel);
  return { ...axis(splits), values, size: 24 };
}

function yAxis(scene: () => Scene): uPlot.Axis {
  const widest = (labels: string[] | null) => Math.max(4, ...(labels ?? []).map((t) => t.length));
  return {
    ...axis((_, low, high) => (scene().log ? logTicks : linearTicks)(low, high, 6)),
    values: (_, ticks) => tickLabels(scene().log ? ticks.map((t) => 10 ** t) : ticks, formatTick),
    size: (_, labels) => 14 + 6.5 * widest(labels),
  };
}

function draw({ ctx, bbox }: uPlot, scene: Scene) {
  const unit = uPlot.pxRatio;
  const [width, height] = [bbox.width / unit, bbox.height / unit];
  ctx.save();
  ctx.setTransform(unit, 0, 0, unit, bbox.left, bbox.top);
  ctx.beginPath();
  ctx.rect(-OVERHANG, -OVERHANG, width + 2 * OVERHANG, height + 2 * OVERHANG);
  ctx.clip();
  drawScene({ ctx, width, height }, scene);
  ctx.restore();
}

/** It fills `element`. `area` lies exactly over the part that has the curves. */
export function openFrame(element: HTMLElement, first: Scene) {
  let scene = first;
  const size = () => ({ width: element.clientWidth, height: element.clientHeight });
  const options: uPlot.Options = {
    ...size(),
    legend: { show: false },
    cursor: { show: false },
    padding: [8, 16, 0, 0],
    scales: { x: { time: false, range: () => scene.x }, y: { range: () => scene.y } },
    axes: [xAxis(() => scene), yAxis(() => scene)],
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [(self) => draw(self, scene)] },
  };
  const plot = new uPlot(options, [scene.x, scene.y], element);
  const observer = new ResizeObserver(() => {
    const { width, height } = size();
    if (width !== plot.width || height !== plot.height) plot.setSize({ width, height });
  });
  observer.observe(element);
  return {
    area: plot.over,
    show(next: Scene) {
      if (next === scene) return;
      scene = next;
      plot.setData([scene.x, scene.y]);
    },
    close() {
      observer.disconnect();
      plot.destroy();
    },
  };
}
