// What a name stands for, and where each point of its curve belongs.
import { expect, test } from "vitest";
import type { WeightStats } from "../api/types";
import { resolve } from "./choice";
import { curve } from "./statistics";

const stats: WeightStats = {
  param_names: ["a/kernel", "a/bias", "ab/kernel", "c/kernel"],
  param_shapes: [[3, 3], [3], [3, 3], [3, 3]],
  activation_names: ["a/relu", "c"],
  activation_shapes: [[3], [3]],
  count: 5,
  steps: [10, 20, 30],
  statistics: { norms: [[1, 2, 3]] },
  landmarks: { norms: [{ steps: [5, 25], values: [9, "Infinity"] }] },
};

test("a curve has its landmarks in their places", () => {
  const { steps, values } = curve(stats, "norms", 0);
  expect([steps, values]).toEqual([
    [5, 10, 20, 25, 30],
    [9, 1, 2, Infinity, 3],
  ]);
});

test("a layer's name finds itself, or else its first tensor, by whole parts", () => {
  const found = ["c", "ab", "a", "a/k"].map((layer) => resolve(stats, layer)?.name);
  expect(found).toEqual(["c", "ab/kernel", "a/kernel", undefined]);
});
