// Where values lie on a colour scale, and what its legend says.
import { expect, test } from "vitest";
import { colour, scaleOf } from "./scale";

test("powers of ten are evenly spaced, and only finite values above 0 have a say", () => {
  const scale = scaleOf([0, 0.001, 10, NaN, Infinity], "powers");
  expect(scale.labels).toEqual(["0.001", "0.1", "10"]);
  expect([0, 0.001, 0.1, 10].map(scale.place)).toEqual([0, 0, expect.closeTo(0.5), 1]);
  expect([colour(scale, 0.001), colour(scale, 10)]).toEqual(["rgb(68 1 84)", "rgb(253 231 37)"]);
});

test("one wild value is clipped, and the legend says so", () => {
  const values = [...Array<number>(99).fill(1), ...Array<number>(99).fill(100), 1e30];
  expect(scaleOf(values, "powers").labels).toEqual(["1", "10", "≥ 100"]);
});

test("values of both signs have 0 in the middle", () => {
  const scale = scaleOf([-1, 4], "signed");
  expect([scale.labels, colour(scale, 0)]).toEqual([["-4", "0", "4"], "rgb(247 247 247)"]);
});

test.each([[[]], [[0]], [[3, 3]], [[NaN]]])("%j still has a scale", (values) => {
  for (const range of ["powers", "signed"] as const) {
    expect(colour(scaleOf(values, range), 3)).toMatch(/^rgb\(\d+ \d+ \d+\)$/);
  }
});
