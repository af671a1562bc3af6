// What a cell of the matrix says.
import { expect, test } from "vitest";
import { cellText } from "./cells";

test("billions of voxels fit a cell, and a few wrong ones are not rounded away", () => {
  const row = [9_000_000_000, 12_345, 0];
  const texts = (shares: boolean) => row.map((count) => cellText(count, 9_000_012_345, shares));
  expect(texts(false)).toEqual(["9B", "12345", "0"]);
  expect(texts(true)).toEqual(["99.9", "<0.1", "0"]);
});
