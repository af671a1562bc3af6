// The arithmetic of lines and axes.
import { expect, test } from "vitest";
import { linearRange, linearTicks, logTicks, type Range } from "./axes";
import { extremes, pointAt, pointBeyond, smoothed } from "./lines";
import { layOut, pathsOf } from "./scene";

const line = (steps: number[], values: number[]) => ({ label: "", steps, values });

test("a path breaks at a NaN, keeps both points of a repeated step, and dots a lone point", () => {
  const lines = Array.from({ length: 5 }, () => line([0, 1, 1, 2, 4], [0, 1, 2, NaN, 4]));
  const scene = { ...layOut(lines, {}), y: [0, 4] satisfies Range };
  expect(pathsOf(scene, line([0, 1, 1, 2, 4], [0, 1, 2, NaN, 4]), 4, 4)).toEqual({
    stroke: "M0 4L1 3L1 2M4 0",
    dots: "M4 0h.01",
  });
});

test("the samples of a start-up are dots at their step, and a line by time", () => {
  const memory = { ...line([0, 0, 0, 2, 2, 2, 4], [0, 1, 2, 4, 1, 3, 4]), restarts: [2 + 4e-9] };
  const scene = {
    ...layOut(
      Array.from({ length: 5 }, () => memory),
      {},
    ),
    y: [0, 4] satisfies Range,
  };
  expect(pathsOf(scene, memory, 4, 4)).toEqual({
    stroke: "M0 4M0 3M0 2L2 0M2 3M2 1L4 0",
    dots: "M0 4h.01M0 3h.01M2 3h.01",
  });
  const byTime = { ...memory, xs: [0, 0.5, 1, 2, 2.5, 3, 4] };
  expect(pathsOf(scene, byTime, 4, 4).stroke).toBe("M0 4L0.5 3L1 2L2 0L2.5 3L3 1L4 0");
});

test("the cursor's next stop skips points that are too close, but not the last", () => {
  const lines = [line([0, 1, 2, 50], [0, 0, 0, 0]), line([7, 51], [0, 0])];
  expect([0, 7, 50, 51].map((x) => pointBeyond(lines, x, 5))).toEqual([7, 50, 51, 51]);
  expect(pointBeyond(lines, 7, -5)).toBe(2);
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
  expect(extremes(odd.values)).toEqual([-2, 3]);
  expect(extremes([NaN])).toBeNull();
  for (const x of [8, 20]) expect(pointAt(odd, x)).toEqual({ x: 10, value: -2 });
  expect(pointAt(odd)).toEqual({ x: 50, value: NaN });
  expect(pointAt(line([], []), 3)).toBeUndefined();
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
