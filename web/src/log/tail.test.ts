// Joining ranges of a log, and showing them.
import { expect, test } from "vitest";
import { extended, MOST_BYTES, nextRange, readable } from "./tail";

const encode = (text: string) => new TextEncoder().encode(text);

test("the overlap of one byte may fall inside a character", () => {
  const whole = encode("损失\n");
  const held = { start: 0, bytes: whole.subarray(0, 3) };
  expect(nextRange(held)).toBe("bytes=2-");
  expect(readable(extended(held, { start: 2, bytes: whole.subarray(2) }))).toBe("损失\n");
});

test("a proxy that ignores the range does not double the log", () => {
  const held = { start: 0, bytes: encode("a\n") };
  expect(readable(extended(held, { start: 0, bytes: encode("a\nb\n") }))).toBe("a\nb\n");
});

test("a long log keeps its end, from the start of a line", () => {
  const tail = extended(undefined, { start: 5, bytes: encode(`${"x".repeat(MOST_BYTES)}\nend`) });
  expect([tail.start, readable(tail)]).toEqual([9, "end"]);
});

test("colours and redrawn progress bars are cleaned, and brackets are left alone", () => {
  const bytes = encode("\x1b[1;32mok\x1b[0m\r\n10%\r100%\n[towerwatch] done");
  expect(readable({ start: 0, bytes })).toBe("ok\n100%\n[towerwatch] done");
});
