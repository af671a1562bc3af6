// Arithmetic on the lines of a chart. Nothing here drops a finite point.
import type { Range } from "./axes";

export interface Line {
  label: string;
  /** A step may come more than once. They are in order, unless `xs` are. */
  steps: number[];
  values: number[];
  /** Where the points are on an axis other than steps. */
  xs?: number[];
  /** Where on the axis its run was resumed or forked. */
  restarts?: number[];
  /** Shared by the lines of one run, which are pointed at together. */
  id?: string;
  /** By default, the colour of its label. */
  pen?: Pen;
}

export interface Pen {
  /** The name of a variable of the style sheet. */
  colour: string;
  dash?: number[];
}

/** Smoothing counts distance in these parts of a line's length, about a pixel each. */
const STRIDES = 400;

export const xsOf = (line: Line) => line.xs ?? line.steps;

/**
 * A moving average, corrected so that it starts at the first value and not at zero. The past fades
 * with distance too, or a line with one point an epoch would lag far behind one with every step.
 */
export function smoothed(line: Line, weight: number): Line {
  const { steps } = line;
  const stride = Math.max(1, ((steps.at(-1) ?? 0) - (steps[0] ?? 0)) / STRIDES);
  let [average, mass, previous] = [0, 0, 0];
  const values = line.values.map((value, at) => {
    if (!Number.isFinite(value)) return value;
    const step = steps[at] ?? 0;
    mass = mass * weight ** Math.max(1, (step - previous) / stride) + 1;
    average = average * (1 - 1 / mass) + value / mass;
    previous = step;
    return average;
  });
  return { ...line, values };
}

/** Of the finite ones. */
export function extremes(numbers: number[]): Range | null {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers) {
    if (!Number.isFinite(number)) continue;
    if (number < low) low = number;
    if (number > high) high = number;
  }
  return low <= high ? [low, high] : null;
}

/** How many of the ordered `xs` are at most `x`. */
function countUpTo(xs: number[], x: number): number {
  let [low, high] = [0, xs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((xs[middle] ?? 0) <= x) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The point nearest to `x`, by default the last; of several there, the latest. */
export function pointAt(line: Line, x = Infinity) {
  const xs = xsOf(line);
  const after = countUpTo(xs, x);
  const [left = -Infinity, right] = [xs[after - 1], xs[after]];
  const at = right !== undefined && right - x <= x - left ? countUpTo(xs, right) - 1 : after - 1;
  const [place, value] = [xs[at], line.values[at]];
  return place === undefined || value === undefined ? undefined : { x: place, value };
}

/** The first point of any line that is `distance` or more from `x`, or else the furthest that way. */
export function pointBeyond(lines: Line[], x: number, distance: number): number {
  const way = Math.sign(distance);
  const ahead = lines.flatMap(xsOf).filter((place) => (place - x) * way > 0);
  const far = ahead.filter((place) => (place - x) / distance >= 1);
  return (far.length ? extremes(far)?.[way > 0 ? 0 : 1] : extremes(ahead)?.[way > 0 ? 1 : 0]) ?? x;
}

/** Each line's point at `x`, or its last; the highest first, and NaN last. */
export function ranked(lines: Line[], x?: number) {
  const height = (value: number) => (Number.isNaN(value) ? -Infinity : value);
  return lines
    .flatMap((line) => {
      const point = pointAt(line, x);
      return point ? { line, ...point } : [];
    })
    .sort((a, b) => height(b.value) - height(a.value) || 0);
}

export const nonFinite = (lines: Line[]) =>
  lines.flatMap((line) =>
    line.values.every(Number.isFinite)
      ? []
      : line.values.flatMap((value, at) =>
          Number.isFinite(value) ? [] : [{ line, x: xsOf(line)[at] ?? 0, value }],
        ),
  );
