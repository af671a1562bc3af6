// Which confusions are the worst, and where they are.
import { expect, test } from "vitest";
import { type Norm, tallied } from "./cells";
import { classesNamed, classesOf, nearestCell, worstMistakes } from "./worst";

const classes = ["cat", "wildcat", "dog", "fox"];
const matrix = [
  [90, 10, 0, 0],
  [0, 90, 0, 0],
  [0, 0, 50, 2],
  [0, 0, 3, 1],
];
const worst = (norm: Norm, text = "") =>
  worstMistakes(tallied({ classes, matrix }, norm), classesNamed(classes, text));
const pairs = (norm: Norm, text = "") => worst(norm, text).map((c) => `${c.truth}${c.guess}`);

test("they are ranked as the matrix is read", () => {
  expect(pairs("counts")).toEqual(["01", "32", "23"]);
  expect(pairs("truth")).toEqual(["32", "01", "23"]);
  expect(pairs("prediction")).toEqual(["23", "01", "32"]);
});

test("a whole name finds its class alone, on either side of a confusion", () => {
  expect(classesNamed(classes, "cat")).toEqual([true, false, false, false]);
  expect(classesNamed(classes, "CA")).toEqual([true, true, false, false]);
  expect(pairs("counts", "fox")).toEqual(["32", "23"]);
});

test("an excerpt splits no pair, and takes in the chosen cell", () => {
  expect(classesOf(worst("counts"), 3)).toEqual([0, 1]);
  expect(classesOf(worst("counts"), 4, { truth: 2, guess: 0 })).toEqual([0, 1, 3, 2]);
  expect(classesOf(worst("counts"), 3, { truth: 2, guess: 0 })).toEqual([2, 0, 1]);
});

test("a near miss hits the fullest cell, and a hit stays", () => {
  const near = (truth: number, guess: number) =>
    nearestCell(tallied({ classes, matrix }, "counts"), { truth, guess }, 1);
  expect([near(3, 1), near(3, 2), near(3, 0)]).toEqual([
    { truth: 2, guess: 2 },
    { truth: 3, guess: 2 },
    { truth: 3, guess: 0 },
  ]);
});
