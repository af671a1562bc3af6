// The choice of columns for the run list.
import { expect, test } from "vitest";
import { type Listed, metricColumns, paramColumns, searchKey, withSorted } from "./columns";

const POINT = { last: 1, min: 1, max: 1, count: 1 };

const run = (
  params: Listed["params"],
  metrics: string[] = [],
  kind: Listed["kind"] = "queued",
) => ({
  kind,
  params,
  best: null,
  summary: Object.fromEntries(metrics.map((name) => [name, POINT])),
});

test("only params that differ get a column, and not defaults that follow them", () => {
  const of = (epochs: number) => run({ epochs, "schedule.total_steps": epochs * 4, size: [8, 8] });
  expect(paramColumns([of(1), of(2)])).toEqual(["epochs"]);
});

test("a script's run among queued ones does not make every field differ", () => {
  const script = (params: Listed["params"]) => run(params, [], "tracked");
  expect(paramColumns([run({ seed: 0 }), run({ seed: 0 }), script({ lr: 1 })])).toEqual([]);
  expect(paramColumns([script({ lr: 1 }), script({})])).toEqual(["lr"]);
});

test("validation leads, and one run's own metric does not push out the common ones", () => {
  const usual = run({}, ["system/cpu", "train/loss", "train/accuracy", "val/accuracy", "val/loss"]);
  const runs = [...Array<Listed>(9).fill(usual), run({}, ["eval/loss"])];
  expect(metricColumns(runs)).toEqual(["val/loss", "val/accuracy", "train/loss"]);
});

test("a segmenter is listed by its overall Dice", () => {
  const scores = ["accuracy", "dice/loss", "region_dice/a", "micro_dice", "macro_dice", "loss"];
  const segmenter = run({}, ["train/loss", ...scores.map((name) => `val/${name}`)]);
  expect(metricColumns([segmenter])).toEqual(["val/loss", "val/macro_dice", "train/loss"]);
});

test("a name is quoted with the quote that it lacks, and its column follows the sort", () => {
  expect(searchKey("metrics", "a`b")).toBe('metrics."a`b"');
  expect(searchKey("metrics", 'a`"b')).toBeNull();
  expect(withSorted(["x"], "params", "-params.`a.b`")).toEqual(["x", "a.b"]);
  expect(withSorted(["x"], "metrics", "-params.`a.b`")).toEqual(["x"]);
});
