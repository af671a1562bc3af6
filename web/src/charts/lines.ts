// Arithmetic on the lines of a chart. Nothing here drops a finite point.

export interface Line {
  label: string;
  /** In order. A step may come more than once. */
  steps: number[];
  values: number[];
}

/** uPlot joins a line across `undefined`, and breaks it at `null`. */
type Cell = number | null | undefined;

/** Beyond this, the distance between two values overflows. */
const LARGEST = 1e300;

/** Smoothing counts distance in these parts of a line's length, about a pixel each. */
const STRIDES = 400;

/** Put lines on one x axis, with a place for each point of a repeated step. */
export function align(
  lines: Line[],
  scaled: (value: number) => number = Number,
): { steps: number[]; columns: Cell[][] } {
  const readers = lines.map((line) => ({ line, at: 0, column: [] as Cell[] }));
  const steps: number[] = [];
  for (;;) {
    const step = Math.min(...readers.map(({ line, at }) => line.steps[at] ?? Infinity));
    if (step === Infinity) return { steps, columns: readers.map(({ column }) => column) };
    steps.push(step);
    for (const reader of readers) {
      const value =
        reader.line.steps[reader.at] === step ? reader.line.values[reader.at++] : undefined;
      if (value === undefined) reader.column.push(undefined);
      else if (!Number.isFinite(value)) reader.column.push(null);
      else reader.column.push(Math.max(-LARGEST, Math.min(LARGEST, scaled(value))));
    }
  }
}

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

/** The places of points with no neighbour to be joined to, which a line would leave undrawn. */
export function lonePoints(column: ArrayLike<Cell>): number[] {
  const own = Array.from(column, (value, at) => ({ value, at })).filter(
    ({ value }) => value !== undefined,
  );
  const drawn = (index: number) => typeof own[index]?.value === "number";
  return own.filter((_, n) => drawn(n) && !drawn(n - 1) && !drawn(n + 1)).map(({ at }) => at);
}

export function extremes({ values }: Line): [low: number, high: number] | null {
  const finite = values.filter(Number.isFinite);
  if (!finite.length) return null;
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}

/** The place of the point nearest to `step`; of several there, the latest. */
export function nearest({ steps }: Line, step: number): number {
  const distance = (at: number) => Math.abs((steps[at] ?? Infinity) - step);
  return steps.reduce((best, _, at) => (distance(at) <= distance(best) ? at : best), 0);
}

export const nonFinite = (lines: Line[]) =>
  lines.flatMap(({ steps, values }) =>
    values.flatMap((value, at) =>
      Number.isFinite(value) ? [] : [{ step: steps[at] ?? 0, value }],
    ),
  );
