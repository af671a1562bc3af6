// The arithmetic of lines and axes.
import { expect, test } from "vitest";
import { linearRange, linearTicks, logTicks } from "./axes";
import { align, extremes, lonePoints, nearest, smoothed } from "./lines";

const line = (steps: number[], values: number[]) => ({ label: "", steps, values });

test("aligning keeps both points of a repeated step, and breaks a line only at its own NaN", () => {
  expect(align([line([1, 2, 2, 4], [10, 20, 21, NaN]), line([2, 3], [5, 6])])).toEqual({
    steps: [1, 2, 2, 3, 4],
    columns: [
      [10, 20, 21, undefined, null],
      [undefined, 5, undefined, 6, undefined],
    ],
  });
});

test("a point between two gaps is lone, and one joined across another line's steps is not", () => {
  expect(lonePoints([1, undefined, 2, null, undefined, 3, null, 4])).toEqual([5, 7]);
});

test("smoothing starts at the first value and is not poisoned by a NaN", () => {
  const { values } = smoothed(line([1, 2, 3, 4], [4, 1, NaN, 2]), 0.5);
  expect(values).toEqual([4, expect.closeTo(2), NaN, expect.closeTo(2)]);
});

test("smoothing does not drag a line that has one point an epoch", () => {
  expect(smoothed(line([1000, 2000, 3000], [9, 5, 1]), 0.9).values[2]).toBeCloseTo(1);
});

test("extremes are finite, and the cursor takes the latest of the nearest points", () => {
  const odd = line([0, 10, 10, 50], [Infinity, 3, -2, NaN]);
  expect(extremes(odd)).toEqual([-2, 3]);
  expect(extremes(line([1], [NaN]))).toBeNull();
  expect(nearest(odd, 20)).toBe(2);
});

test("a flat line gets a range around it", () => {
  expect(linearRange(0, 0)).toEqual([-1, 1]);
  expect(linearRange(-10, -10)).toEqual([-11, -9]);
});

test("ticks are round, whole for steps, and few where adding one changes nothing", () => {
  expect(linearTicks(3, 460, 6)).toEqual([100, 200, 300, 400]);
  expect(linearTicks(1, 2, 6, 1)).toEqual([1, 2]);
  expect(linearTicks(2 ** 53 - 2, 2 ** 53, 6, 1)).toHaveLength(3);
});

test.each([
  [-1.2, 0.6, [0.1, 0.3, 1, 3]],
  [-8.5, 0.5, [1e-8, 1e-6, 1e-4, 0.01, 1]],
  [0.01, 0.5, [1.5, 2, 2.5, 3]],
])("a log scale from 10^%s to 10^%s has round ticks", (low, high, values) => {
  expect(logTicks(low, high, 6).map((tick) => Number((10 ** tick).toPrecision(9)))).toEqual(values);
});
