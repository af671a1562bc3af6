// Advised changes are listed field by field.
import { expect, test } from "vitest";
import { listChanges } from "./changes";

test("sections are opened, lists stay whole, and a section that was off has no old values", () => {
  const spec = { optimizer: { name: "sgd", rate: 1 }, input: { augment: ["crop"] }, stop: null };
  const changes = { optimizer: { rate: 0.1 }, input: { augment: [] }, stop: { patience: 3 } };
  expect(listChanges(changes, spec)).toEqual([
    { field: "optimizer.rate", from: 1, to: 0.1 },
    { field: "input.augment", from: ["crop"], to: [] },
    { field: "stop.patience", from: undefined, to: 3 },
  ]);
});
