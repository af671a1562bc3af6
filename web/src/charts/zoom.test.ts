// Zooming, by numbers and by keys, and the time axis.
import { expect, test } from "vitest";
import { pressed } from "./keys";
import { layOut } from "./scene";
import { formatElapsed, X_AXES } from "./xAxes";
import { parseZoom, rounded } from "./zoom";

test("a zoom is rounded outwards to short numbers, and never to nothing", () => {
  expect(rounded([1.23456, 2.71828], 1e-6)).toEqual([1.23, 2.72]);
  expect(rounded([10.2, 10.4], 1)).toEqual([10, 11]);
  expect(rounded([0.3, 0.7], 1e-6)).toEqual([0.3, 0.7]);
  expect(rounded([5, 5], 1)).toEqual([5, 6]);
});

test("an address with no range in it has no zoom", () => {
  expect(parseZoom("-1.5_2")).toEqual([-1.5, 2]);
  for (const text of ["", "5", "5_5", "a_b", "0_1e99"]) expect(parseZoom(text)).toBeUndefined();
});

test("keys zoom at the cursor, pan within the run, and zoom out until there is no zoom", () => {
  const lines = [{ label: "", steps: [0, 100], values: [1, 2] }];
  const zoomAfter = (key: string, from: number, to: number, shift = false) =>
    pressed(key, shift, { scene: layOut(lines, { zoom: [from, to] }), whole: [0, 100], x: 20 })
      ?.zoom;
  expect(zoomAfter("+", 0, 100)).toEqual([10, 60]);
  expect(zoomAfter("ArrowLeft", 10, 60, true)).toEqual([0, 50]);
  expect(zoomAfter("-", 0, 40)).toEqual([0, 80]);
  expect(zoomAfter("-", 10, 60)).toBeNull();
  expect(zoomAfter("Tab", 10, 60)).toBeUndefined();
});

test("time is ticked at round minutes, hours and days", () => {
  const labels = (to: number) => X_AXES.time.ticks(1, to, 4).map(formatElapsed);
  expect(labels(100)).toEqual(["30s", "1m", "1m 30s"]);
  expect(labels(7000)).toEqual(["30m", "1h", "1h 30m"]);
  expect(labels(600_000)).toEqual(["2d", "4d", "6d"]);
  expect(formatElapsed(-60.25)).toBe("−1m 0.25s");
});
