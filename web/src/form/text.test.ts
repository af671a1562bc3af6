import { expect, test } from "vitest";
import type { Schema } from "./fields";
import { readValue, writeValue } from "./text";

const [text, number, nothing] = [{ type: "string" }, { type: "number" }, { type: "null" }];
const listOf = (items: Schema) => ({ type: "array", items });
const mapOf = (additionalProperties: Schema) => ({ type: "object", additionalProperties });
const scopes = [{ type: "string", const: "all" }, listOf(text), nothing];
const weights = [{ type: "string", const: "balanced" }, listOf(number), mapOf(number)];
const changes = [listOf({ anyOf: [{ enum: ["shift"] }, { type: "object", properties: {} }] })];

const SAME_BOTH_WAYS: [string, Schema[], unknown][] = [
  ["0.003", [number], 0.003],
  ["null", [number, nothing], null],
  ["null", [text, nothing], "null"],
  ["12e4", [text], "12e4"],
  ["false", [{ type: "boolean" }], false],
  ["50", [{ enum: [18, 50] }], 50],
  ["all", scopes, "all"],
  ['["all"]', scopes, ["all"]],
  ["[]", scopes, []],
  ["*/*/se, head, 01", scopes, ["*/*/se", "head", "01"]],
  ['["a,b"]', scopes, ["a,b"]],
  ["balanced", weights, "balanced"],
  ["1, 2.5", weights, [1, 2.5]],
  ["cat: 2", weights, { cat: 2 }],
  ["shift, {name: rotate, range: [-3, 3]}", changes, ["shift", { name: "rotate", range: [-3, 3] }]],
  ["a: [1, x], b: true", [mapOf({})], { a: [1, "x"], b: true }],
  ['{"note":"two\\nlines"}', [mapOf(text)], { note: "two\nlines" }],
];

test.each(SAME_BOTH_WAYS)("%s is read and written", (typed, shapes, value) => {
  expect(readValue(typed, shapes)).toEqual(value);
  expect(writeValue(value, shapes)).toBe(typed);
});

test("sizes are read as people write them", () => {
  for (const typed of ["64x48", "64 × 48", " 64,48, ", "[64, 48]"])
    expect(readValue(typed, [listOf(number)])).toEqual([64, 48]);
});

test("keys and names that look like numbers stay as typed", () => {
  expect(readValue("01: 2, 1: 3", weights)).toEqual({ "01": 2, "1": 3 });
  expect(readValue("v: 1.10", [mapOf(text)])).toEqual({ v: "1.10" });
});

test("what JSON cannot hold goes as text, and not as a null that would mean the default", () => {
  for (const typed of ["1e999", "NaN", "0,5"]) expect(readValue(typed, [number])).toBe(typed);
  expect(readValue("[.inf]", weights)).toEqual([".inf"]);
});

test("broken lists and pairs say how to write them", () => {
  expect(() => readValue("[1, 2", weights)).toThrow("write a list");
  expect(() => readValue("a=b", [mapOf(text)])).toThrow("give each key a value");
});
