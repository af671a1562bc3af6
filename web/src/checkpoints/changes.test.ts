// The fork form's changes to a spec.
import { expect, test } from "vitest";
import { specChanges } from "./changes";

test("other changes join the rate, and their length replaces the form's", () => {
  const others = '{"max_steps": 9, "optimizer": {"momentum": 0.5}}';
  expect(specChanges({ epochs: 4 }, 0.1, others)).toEqual({
    max_steps: 9,
    optimizer: { learning_rate: 0.1, momentum: 0.5 },
  });
});

test("lines name fields by their paths", () => {
  const others = "optimizer.weight_decay: 1e-4\nschedule.name: constant\noptimizer: {momentum: 0}";
  expect(specChanges({ epochs: 4 }, 0.1, others)).toEqual({
    epochs: 4,
    optimizer: { learning_rate: 0.1, momentum: 0, weight_decay: 0.0001 },
    schedule: { name: "constant" },
  });
});

test.each(["seed=1", "seed:1", "seed: 1\nseed: 2", "[1]", "null"])(
  "%s is refused with an example",
  (text) => {
    expect(() => specChanges({}, 0.1, text)).toThrow("batch_size: 32");
  },
);
