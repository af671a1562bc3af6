// Which rows the heat map has, what they are called, and which stands out.
import { expect, test } from "vitest";
import { rowsOf, scopes, standOut } from "./rows";
import { KINDS } from "./statistics";

const [[GRADIENT], [DEAD]] = [KINDS.Tensor.statistics, KINDS.Activation.statistics];
const names = ["a/kernel", "a/bias", "b/x/kernel", "b/y/kernel"];

function rows(values: (number | "NaN")[], shapes = [[3, 3], [3], [3, 3], [3, 3]], tensors = true) {
  const recent = { first_step: 1, last_step: 1, values };
  return rowsOf({ names, shapes, count: 1, columns: [recent], recent }, tensors);
}
const outlier = (...values: (number | "NaN")[]) => standOut(rows(values), GRADIENT)?.row.name;

test("the kernel furthest from the median by ratio stands out, and never a bias", () => {
  expect(outlier(0.001, 1e-12, 1, 50)).toBe("a/kernel");
  expect(outlier(0.5, 1e-12, 1, 50)).toBe("b/y/kernel");
  expect(outlier(1e-30, 1, 0, 1e-20)).toBe("b/x/kernel");
  expect(outlier(0, 1, 1, "NaN")).toBe("b/y/kernel");
  expect(outlier(2, 99, 3, 2)).toBeUndefined();
});

test("of shares the greatest stands out, whatever its shape", () => {
  expect(standOut(rows([0, 0.9, 0.1, 0], undefined, false), DEAD)?.row.name).toBe("a/bias");
  expect(standOut(rows([0, 0, 0, 0]), DEAD)).toBeUndefined();
});

test("a model of vectors alone keeps its rows", () => {
  expect(rows([1, 1, 1, 1], [[1], [1], [], [1]]).some(({ minor }) => minor)).toBe(false);
});

test("names give way to their scopes as room runs out", () => {
  const labels = (most: number) => scopes(names, most).map(({ name, size }) => `${name} ${size}`);
  expect(labels(4)).toEqual(names.map((name) => `${name} 1`));
  expect(labels(3)).toEqual(["a 2", "b 2"]);
});
