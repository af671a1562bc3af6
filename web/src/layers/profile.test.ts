// Which layer stands out, and where each point of its curve belongs.
import { expect, test } from "vitest";
import type { WeightStats } from "../api/types";
import { resolve } from "./choice";
import { decades, profile } from "./profile";
import { curve, DEAD, GRADIENT } from "./statistics";

const stats = (statistics: WeightStats["statistics"], landmarks = {}): WeightStats => ({
  param_names: ["a/kernel", "a/bias", "ab/kernel", "c/kernel"],
  param_shapes: [[3, 3], [3], [3, 3], [3, 3]],
  activation_names: ["a/relu", "c"],
  activation_shapes: [[3], [3]],
  count: 3,
  steps: [10, 20, 30],
  statistics,
  landmarks,
});

const steady = (...levels: number[]) => levels.map((level) => [level, level, level]);
const outlier = (gradnorms: (number | "NaN")[][]) =>
  profile(stats({ gradnorms }), "Tensor", GRADIENT)?.outlier.name;

test("the kernel furthest from the median by ratio stands out, and never a bias", () => {
  expect(outlier(steady(0.001, 1e-12, 1, 50))).toBe("a/kernel");
  expect(outlier(steady(0.5, 1e-12, 1, 50))).toBe("c/kernel");
  expect(outlier(steady(1e-30, 1, 0, 1e-20))).toBe("ab/kernel");
});

test("one odd reading is passed over, and a last one that is not finite outranks even 0", () => {
  expect(outlier([[1, 1, 1e9], ...steady(1, 1, 3)])).toBe("c/kernel");
  expect(outlier([...steady(0, 1, 1), [1, 1, "NaN"]])).toBe("c/kernel");
});

test("of shares the greatest stands out", () => {
  const found = profile(stats({ activdead: steady(0, 0.9) }), "Activation", DEAD);
  expect(found?.outlier).toEqual({ name: "c", value: 0.9 });
});

test("the scale holds every value above 0", () => {
  const levels = (...values: number[]) => values.map((value) => ({ name: "", value }));
  expect(decades(levels(0, 2e-7, 30, NaN))).toEqual([-7, 2]);
  expect([decades(levels(1, 1)), decades(levels(0))]).toEqual([
    [-2, 0],
    [-2, 0],
  ]);
});

test("a curve has its landmarks in their places", () => {
  const marks = { norms: [{ steps: [5, 25], values: [9, "Infinity"] }] };
  const { steps, values } = curve(stats({ norms: [[1, 2, 3]] }, marks), "norms", 0);
  expect([steps, values]).toEqual([
    [5, 10, 20, 25, 30],
    [9, 1, 2, Infinity, 3],
  ]);
});

test("a layer's name finds itself, or else its first tensor, by whole parts", () => {
  const found = ["c", "ab", "a", "a/k"].map((layer) => resolve(stats({}), layer)?.name);
  expect(found).toEqual(["c", "ab/kernel", "a/kernel", undefined]);
});
