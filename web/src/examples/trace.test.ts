// How losses are drawn.
import { expect, test } from "vitest";
import { highest, type Losses, spread, trace } from "./trace";

test("a curve breaks at what is missing or not finite, and only the latter is marked", () => {
  const losses: Losses = [2, 1, null, 1, "NaN"];
  expect(trace([0, 25, 50, 75, 100], losses, spread(highest([losses]), 0))).toMatchObject({
    curve: "M0.0 0.0h0L25.0 50.0M75.0 50.0h0",
    faults: "M100.0 0v4",
  });
});

test("one epoch, or no loss above zero, still has a place", () => {
  expect([spread(3, 3)(3), highest([[0, "Infinity"]])]).toEqual([50, 1]);
});
