// How numbers, sizes and times read.
import { expect, test } from "vitest";
import {
  formatAge,
  formatBytes,
  formatDuration,
  formatProbability,
  formatSetting,
  formatTick,
  formatValue,
} from "./format";

test.each([
  [0.123456, "0.1235"],
  [0, "0"],
  [12345.6, "12,346"],
  [0.00001234, "1.23e-5"],
  ["NaN", "NaN"],
  ["-Infinity", "−∞"],
  [null, "–"],
])("the value %s reads %s", (value, text) => {
  expect(formatValue(value)).toBe(text);
});

test("neighbouring ticks differ however far a chart is zoomed", () => {
  expect([2_000_000, 2_000_050].map((tick) => formatTick(tick, 50))).toEqual(["2M", "2.00005M"]);
  expect(formatTick(0.30000000000000004, 0.1)).toBe("0.3");
  expect(formatTick(0.00005)).toBe("5e-5");
});

test("sizes and times keep two units at most", () => {
  expect([0, 999, 1_250_000].map(formatBytes)).toEqual(["0 B", "999 B", "1.3 MB"]);
  expect([9960, 999_400, 999_600].map(formatBytes)).toEqual(["10 kB", "999 kB", "1.0 MB"]);
  expect([59.6, 3725, 90_000].map(formatDuration)).toEqual(["1m 0s", "1h 2m", "1d 1h"]);
  expect(formatAge(3725)).toBe("1h ago");
  expect(formatAge(1556 * 86_400)).toBe("4y ago");
});

test("a share is rounded neither to none nor to all", () => {
  const texts = [0, 1e-6, 0.99999, 1, "NaN"].map(formatProbability);
  expect(texts).toEqual(["0.0%", "<0.1%", "99.9%", "100.0%", "NaN"]);
});

test.each([
  [[48, 48], "[48, 48]"],
  [["48", "true", true, "a, b", "sgd", null], '["48", "true", true, "a, b", sgd, null]'],
  [[{ name: "shift", by: 0.1 }, { name: "flip" }], "[shift(by: 0.1), flip()]"],
  [{ name: 1, whole: [1, 4] }, "{name: 1, whole: [1, 4]}"],
])("the setting %j reads %s", (value, text) => {
  expect(formatSetting(value)).toBe(text);
});
