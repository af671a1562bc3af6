// How uPlot is set up: scales, axes, strokes and the cursor.
import type uPlot from "uplot";
import { formatTick } from "../format";
import { themeColour } from "../shell/theme";
import { linearRange, linearTicks, logTicks } from "./axes";
import { colourOf } from "./grouping";
import { lonePoints } from "./lines";

export type Range = [from: number, to: number];

export interface Look {
  labels: string[];
  /** The values are then given as exponents. */
  log: boolean;
  /** Each line then comes twice: as measured, drawn faintly, and smoothed. */
  smooth: boolean;
}

const FONT = "11px Inter, system-ui, sans-serif";
const MOST_DOTS = 40;

const tickLabels = (ticks: number[]) =>
  ticks.map((tick, n) => {
    const spacing = Math.abs(tick - (ticks[n - 1] ?? ticks[1] ?? 0));
    return formatTick(tick, Math.min(spacing, Math.abs(tick)));
  });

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
    values: (_, ticks) => tickLabels(ticks),
  };
}

function widestLabel(labels: string[] | null) {
  return 14 + 6.5 * Math.max(4, ...(labels ?? []).map((label) => label.length));
}

function stroke(label: string, faint: boolean): uPlot.Series {
  const colour = themeColour(colourOf(label));
  return {
    stroke: colour,
    alpha: faint ? 0.4 : 1,
    width: 1.5,
    pxAlign: 0, // snapping to pixels turns a smooth curve into stairs
    points: {
      show: true,
      size: 4.5,
      fill: colour,
      filter: ({ data }, index) => {
        const column = Array.from(data[index] ?? []);
        const few = column.filter((value) => value !== undefined).length <= MOST_DOTS;
        return few && !faint ? null : lonePoints(column);
      },
    },
  };
}

export function plotOptions({ labels, log, smooth }: Look, zoom: () => Range | undefined) {
  const xTicks = (plot: uPlot, low: number, high: number) => {
    const room = Math.max(55, 9 * formatTick(high, (high - low) / 5).length);
    return linearTicks(low, high, Math.max(2, Math.floor(plot.width / room)), 1);
  };
  return {
    legend: { show: false },
    padding: [8, 16, 0, 0],
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: true, y: false, setScale: false, dist: 6 },
      // The cursor alone is shared: a drag would otherwise zoom once for every chart.
      sync: { key: "steps", filters: { pub: (type) => /move|leave/.test(type) } },
    },
    scales: {
      x: {
        time: false,
        range: ({ data: [steps] }): Range => {
          const [from, to] = zoom() ?? [steps[0] ?? 0, steps[steps.length - 1] ?? 0];
          return from < to ? [from, to] : [from - 1, to + 1];
        },
      },
      y: { range: (_, low, high) => linearRange(low, high) },
    },
    axes: [
      { ...axis(xTicks), size: 24 },
      {
        ...axis((_, low, high) => (log ? logTicks : linearTicks)(low, high, 6)),
        values: (_, ticks) => tickLabels(log ? ticks.map((tick) => 10 ** tick) : ticks),
        size: (_, values) => widestLabel(values),
      },
    ],
    series: [
      {},
      ...labels.map((label) => stroke(label, smooth)),
      ...(smooth ? labels.map((label) => stroke(label, false)) : []),
    ],
  } satisfies Partial<uPlot.Options>;
}
