// Stretches of a long list.
import { expect, test } from "vitest";
import { covers, drift, itemsIn } from "./spans";

const stretch = (offset: number, ids: string, total = 100) => ({
  offset,
  total,
  items: ids.split("").map((id) => ({ id })),
});

test("a stretch covers the rows that it has, and any past the list's end", () => {
  expect(covers(stretch(10, "abc"), { start: 10, end: 13 })).toBe(true);
  expect(covers(stretch(10, "abc"), { start: 9, end: 12 })).toBe(false);
  expect(covers(stretch(10, "abc"), { start: 11, end: 14 })).toBe(false);
  expect(covers(stretch(10, "abc", 13), { start: 11, end: 40 })).toBe(true);
  expect(itemsIn(stretch(10, "abc"), { start: 0, end: 11 })).toEqual([{ id: "a" }]);
  expect(itemsIn(stretch(10, "abc"), { start: 0, end: 9 })).toEqual([]);
});

test("drift is how far most rows moved, whatever a single one did", () => {
  expect(drift(stretch(10, "abcde"), stretch(10, "xyabc"))).toBe(2);
  expect(drift(stretch(10, "abcde"), stretch(12, "cdefg"))).toBe(0);
  expect(drift(stretch(10, "abcde"), stretch(10, "abdec"))).toBe(0);
  expect(drift(stretch(10, "abc"), stretch(50, "xyz"))).toBe(0);
});
