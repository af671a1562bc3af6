// Histograms on a shared axis.
import { expect, test } from "vitest";
import { outline, sharedRange } from "./ridges";

test("bars lie at their values, as high as the roots of their counts", () => {
  const corners = outline({ low: 0, high: 2, counts: [4, 1] }, [-2, 2]);
  expect(corners.join(" ")).toBe("0.5,1 0.5,0 0.75,0 0.75,0.5 1,0.5 1,1");
});

test("a constant tensor is in the middle, and one with no finite value is not drawn", () => {
  const [ones, lost] = [
    { low: 1, high: 1, counts: [0, 3] },
    { low: 0, high: 0, counts: [0, 0] },
  ];
  const range = sharedRange([ones, lost]);
  expect(new Set(outline(ones, range).map(([x]) => x))).toEqual(new Set([0.5]));
  expect(outline(lost, range)).toEqual([]);
});
