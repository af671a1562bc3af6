import { expect, test } from "vitest";
import { pageOfJob } from "./JobName";

test.each([
  ["import", null, null, "#/datasets/why%3F@1"],
  ["train", "r", null, "#/runs/r"],
  ["predict", "r", "j", "#/runs/r/checkpoints?prediction=j"],
  ["evaluate", "r", "j", "#/runs/r/checkpoints?use=evaluate&evaluation=j"],
] as const)("a job of the kind %s leads to itself", (kind, run, id, page) => {
  expect(pageOfJob({ kind, run, id, name: "why?@1" })).toBe(page);
});
