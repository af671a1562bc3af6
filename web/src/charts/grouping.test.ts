// Which series share a chart, and in what order the charts come.
import { expect, test } from "vitest";
import { planSections } from "./grouping";

const titles = (names: string[]) =>
  planSections(names).map(({ title, charts }) => [title, ...charts.map((chart) => chart.title)]);

test("loss comes first, the machine last, and numbers in their order", () => {
  const names = ["system/cpu", "z/10", "z/9", "train/learning_rate", "val/accuracy", "val/loss"];
  expect(titles([...names, "train/loss", "a/../b"])).toEqual([
    ["", "loss", "accuracy", "learning_rate", "a/../b"],
    ["z", "z/9", "z/10"],
    ["system", "system/cpu"],
  ]);
});

test("a segmenter's overall Dice comes early, and that of each class apart", () => {
  const names = ["accuracy", "dice/a/b", "dice/c", "region_dice/d", "macro_dice", "loss"];
  expect(titles([...names.map((name) => `val/${name}`), "train/dice_loss"])).toEqual([
    ["", "loss", "macro_dice", "dice_loss", "accuracy"],
    ["Dice by class", "dice/a/b", "dice/c"],
    ["Dice by region", "region_dice/d"],
  ]);
});

test("Keras's names share a chart too", () => {
  expect(planSections(["val_loss", "loss"])[0]?.charts[0]?.lines).toEqual([
    { name: "loss", label: "" },
    { name: "val_loss", label: "val" },
  ]);
});

test("names that would share a colour get a chart each, and none is lost", () => {
  const names = ["loss", "train/loss", "val/loss", "val_loss", "__proto__"];
  const charts = planSections(names).flatMap((section) => section.charts);
  expect(charts.map(({ lines }) => lines.map(({ name }) => name)).toSorted()).toEqual([
    ["__proto__"],
    ["loss", "val/loss"],
    ["train/loss"],
    ["val_loss"],
  ]);
});
