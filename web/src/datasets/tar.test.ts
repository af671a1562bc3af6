import { expect, test } from "vitest";
import { headersOf, tarOf } from "./tar";

const decoded = (bytes?: Uint8Array) => new TextDecoder().decode(bytes);

test("a file takes a header and whole blocks, and two empty ones end the archive", () => {
  const sized = (size: number) => tarOf([{ path: "a", file: new File(["x".repeat(size)], "") }]);
  expect([0, 1, 512, 513].map((size) => sized(size).size / 512)).toEqual([3, 4, 4, 5]);
});

test("a PAX record states its own length in bytes, also where that gains a digit", () => {
  for (let letters = 0; letters < 1100; letters++) {
    const [record = ""] = decoded(headersOf(`é${"a".repeat(letters)}`, 1)[1]).split("\n");
    expect(Number.parseInt(record)).toBe(new TextEncoder().encode(record).length + 1);
  }
});

test("a size that the plain header cannot hold goes into a record", () => {
  expect(headersOf("a", 2 ** 33 - 1)).toHaveLength(1);
  expect(decoded(headersOf("a", 2 ** 33)[1])).toContain("size=8589934592\n");
});
