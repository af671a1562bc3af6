// Which params and metrics are shown, and on what scale.
import { expect, test } from "vitest";
import { betterEnd, differingParams, headlineMetrics, settingTexts } from "./differences";
import { paramScale } from "./scales";

const queued = (params: Record<string, unknown>) => ({
  kind: "queued" as const,
  params,
  best: null,
});
const tracked = (params: Record<string, unknown>) => ({
  kind: "tracked" as const,
  params,
  best: null,
});

test("a param differs by its value or its absence, but a script need not have a spec's", () => {
  const runs = [
    queued({ seed: 1, epochs: 5, towers: 1 }),
    queued({ seed: 2, epochs: 5, towers: 1 }),
    tracked({ epochs: "5.0", constructor: "x" }),
  ];
  expect(differingParams(runs)).toEqual(["seed", "constructor"]);
});

test("seeds too long for a number still differ", () => {
  const seeds = ["18446744073709551614", "18446744073709551615"];
  expect(differingParams(seeds.map((seed) => tracked({ seed })))).toEqual(["seed"]);
});

test("long numbers are cut short only while they stay apart", () => {
  expect(settingTexts([1 / 3, 0.5, undefined])).toEqual(["0.333333", "0.5", "–"]);
  expect(settingTexts([0.1 + 0.2, 0.3])).toEqual(["0.30000000000000004", "0.3"]);
});

test("the headlines are the metrics that most runs have, validation first", () => {
  const counts = {
    "train/loss": 3,
    "val/accuracy": 3,
    "val/loss": 3,
    "val/f1": 1,
    "system/cpu": 3,
  };
  expect(headlineMetrics(counts, 12)).toEqual(["val/loss", "val/accuracy"]);
  expect(["val/loss", "val_mae", "power"].map(betterEnd)).toEqual(["min", "min", "max"]);
});

test("numbers are spaced evenly, or by their logarithms when they are widely spread", () => {
  const middle = (values: unknown[]) => paramScale(values, 6).places[1];
  expect(middle([0, 5, 10])).toBeCloseTo(0.5);
  expect(middle(["1e-4", 0.001, "0.01"])).toBeCloseTo(0.5);
  expect(paramScale([1, 2], 6).ticks.map(({ label }) => label)).toEqual(["1", "2"]);
});

test("anything else is a category, whose runs do not hide each other", () => {
  const { ticks, places } = paramScale(["sgd", null, "sgd", [1, 2]], 6);
  expect(ticks.map(({ label }) => label)).toEqual(["[1, 2]", "null", "sgd"]);
  expect(new Set(places).size).toBe(4);
});
