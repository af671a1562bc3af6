// Lay lines out in a chart's area: the ranges of its axes, and the path of each line.
import { linearRange, type Range } from "./axes";
import { colourOf } from "./grouping";
import { extremes, type Line, type Pen, smoothed, xsOf } from "./lines";
import type { ChartView } from "./view";
import type { Axis } from "./xAxes";

/** More lines than this are drawn thinner, and are told apart by pointing at them. */
export const FEW_LINES = 4;

/** Beyond this, the distance between two values overflows. */
const LARGEST = 1e300;
const MOST_DOTS = 40;

export interface Scene {
  axis: Axis;
  /** As measured. */
  lines: Line[];
  /** The same lines, smoothed if that was asked for. */
  curves: Line[];
  /** Heights are then exponents. */
  log: boolean;
  x: Range;
  y: Range;
}

export const penOf = (line: Line): Pen => line.pen ?? { colour: colourOf(line.label) };

export const heightOf = (value: number, log: boolean) =>
  log ? Math.log10(value) : Math.max(-LARGEST, Math.min(LARGEST, value));

export function layOut(lines: Line[], { axis = "step", log, smoothing, zoom }: ChartView): Scene {
  const values = extremes(lines.flatMap((line) => extremes(line.values) ?? []));
  // A log scale has no place for zero or less, and no point may be left out.
  const onLog = Boolean(log) && (!values || values[0] > 0);
  const [low = null, high = null] = values?.map((value) => heightOf(value, onLog)) ?? [];
  const [from, to] = zoom ??
    extremes(lines.flatMap((line) => extremes(xsOf(line)) ?? [])) ?? [0, 0];
  return {
    axis,
    lines,
    curves: smoothing ? lines.map((line) => smoothed(line, smoothing)) : lines,
    log: onLog,
    x: from < to ? [from, to] : [from - 1, to + 1],
    y: linearRange(low, high),
  };
}

/** From 0 at the left to 1 at the right. */
export const across = ({ x: [from, to] }: Scene, x: number) => (x - from) / (to - from);

/** From 0 at the top to 1 at the bottom. */
export const down = ({ y: [low, high], log }: Scene, value: number) =>
  (high - heightOf(value, log)) / (high - low);

/**
 * SVG paths, which a canvas takes too. The line breaks at each non-finite value, and between the
 * points that share the place of a start, as `system/*` do until training is under way. A point gets
 * a dot if it has no neighbour to be joined to, or if there are only a few.
 */
export function pathsOf(scene: Scene, line: Line, width: number, height: number) {
  const [{ values, restarts = [] }, xs] = [line, xsOf(line)];
  const dotted = values.length <= MOST_DOTS && scene.lines.length <= FEW_LINES;
  const drawn = (at: number) => Number.isFinite(values[at]);
  // The server rounds the epochs of points, and not those of restarts.
  const isStart = (x = NaN) => [0, ...restarts].some((start) => Math.abs(x - start) < 1e-8);
  const joined = (at: number) =>
    drawn(at - 1) && drawn(at) && !(xs[at - 1] === xs[at] && isStart(xs[at]));
  const pixel = (share: number, size: number) => Math.round(share * size * 10) / 10;
  let [stroke, dots] = ["", ""];
  xs.forEach((x, at) => {
    if (!drawn(at)) return;
    const point = `${pixel(across(scene, x), width)} ${pixel(down(scene, values[at] ?? 0), height)}`;
    stroke += `${joined(at) ? "L" : "M"}${point}`;
    if (dotted || !(joined(at) || joined(at + 1))) dots += `M${point}h.01`;
  });
  return { stroke, dots };
}
