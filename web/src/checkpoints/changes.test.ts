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

test.each(["seed=1", "[1]", "null"])("%s is refused with an example", (text) => {
  expect(() => specChanges({}, 0.1, text)).toThrow('{"batch_size": 32}');
});
