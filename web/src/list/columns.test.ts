// The choice of columns for the run list.
import { expect, test } from "vitest";
import { chooseColumns, type Listed, metricColumns, paramColumns } from "./columns";
import { writeKeys } from "./keys";

const run = (params: Listed["params"], kind: Listed["kind"] = "queued") => ({
  kind,
  params,
  best: null,
});
const heldBy = (run_count: number, names: string[]) => names.map((name) => ({ name, run_count }));

test("only params that differ get a column, and not defaults that follow them", () => {
  const of = (epochs: number) => run({ epochs, "schedule.total_steps": epochs * 4, size: [8, 8] });
  expect(paramColumns([of(1), of(2)])).toEqual(["epochs"]);
});

test("a script's run among queued ones does not make every field differ", () => {
  const script = (params: Listed["params"]) => run(params, "tracked");
  expect(paramColumns([run({ seed: 0 }), run({ seed: 0 }), script({ lr: 1 })])).toEqual([]);
  expect(paramColumns([script({ lr: 1 }), script({})])).toEqual(["lr"]);
});

test("validation leads, and one run's own metric does not push out the common ones", () => {
  const usual = ["system/cpu", "train/loss", "train/accuracy", "val/accuracy", "val/loss"];
  const names = metricColumns([...heldBy(9, usual), ...heldBy(1, ["eval/loss"])], 10);
  expect(names.slice(0, 3)).toEqual(["val/loss", "val/accuracy", "train/loss"]);
});

test("a segmenter is listed by its overall Dice", () => {
  const scores = ["accuracy", "dice/loss", "region_dice/a", "micro_dice", "macro_dice", "loss"];
  const metrics = heldBy(1, ["train/loss", ...scores.map((name) => `val/${name}`)]);
  expect(metricColumns(metrics, 1)).toEqual(["val/loss", "val/macro_dice", "train/loss"]);
});

test("columns that are shown stay, and later ones only fill the room that is left", () => {
  const shown = chooseColumns([run({ a: 1 }), run({ a: 2 })], heldBy(2, ["x", "y"]));
  const later = chooseColumns([run({ b: 1 }), run({ b: 2 })], heldBy(2, ["z", "val"]), shown);
  expect(writeKeys(later)).toBe(
    "state,step,metrics.x,metrics.y,metrics.val,params.a,params.b,created_at",
  );
});
