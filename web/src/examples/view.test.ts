// Which examples an address opens.
import { expect, test } from "vitest";
import { askedChoice, askedExample, askedSplit, examplesAddress } from "./view";

const choose = (text: string) => {
  const query = new URLSearchParams(text);
  return askedChoice(query, { split: askedSplit(query), classes: ["a&b", "c"], epochs: [2, 4] });
};

test.each([
  ["", { split: "validation", epoch: 4, sort: "loss", wrong: undefined }],
  ["sort=suspicion", { split: "train", sort: "suspicion" }],
  ["sort=suspicion&split=validation", { split: "validation" }],
  ["epoch=1&wrong=1", { epoch: 2, wrong: true }],
  ["epoch=9&split=test&sort=dice", { epoch: 4, split: "validation", sort: "loss" }],
  ["label=gone&prediction=c", { label: undefined, prediction: "c" }],
])("?%s", (query, choice) => {
  expect(choose(query)).toMatchObject(choice);
});

test("a link leads back to its choice", () => {
  const choice = choose("label=a%26b&wrong=1&epoch=2");
  expect(choose(examplesAddress("id", choice).split("?")[1] ?? "")).toEqual(choice);
});

test("only a whole number names an example", () => {
  const asked = (text: string) => askedExample(new URLSearchParams({ example: text }));
  expect(["0", "17", "", "-1", "1e3"].map(asked)).toEqual([0, 17, undefined, undefined, undefined]);
});
