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
  ['["“a”","b，c"]', scopes, ["“a”", "b，c"]],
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

test.each([" 1e-3\u00a0", "０．００１", "1E−3", "0.00_1", "+.001"])(
  "%s is a thousandth",
  (typed) => {
    expect(readValue(typed, [number])).toBe(0.001);
  },
);

const whole = (maximum: number) => ({ type: "integer", maximum });
const [steps, sides] = [whole(2 ** 31), whole(4096)];

test.each<[string, Schema]>([
  ["0,001", number],
  ["1e999", number],
  ["10%", number],
  ["10²", number],
  ["1.000", steps],
  ["1,000", steps],
  ["1 000", steps],
  ["0,5 0,5 1", listOf(number)],
  ["1,5 x 1,5", listOf(number)],
  ["1,500", listOf(steps)],
  ["1\u202f500", listOf(steps)],
  ["1 500, 3000", listOf(steps)],
  ["1.000, 2.000", listOf(steps)],
])("%s is refused, and not read as another number", (typed, shape) => {
  expect(() => readValue(typed, [shape])).toThrow("comma or space");
});

test("numbers that can mean only one thing are read", () => {
  for (const typed of ["1_000", "1e3", "１０００"]) expect(readValue(typed, [steps])).toBe(1000);
  for (const typed of ["224,224", "224 224", "２２４，２２４"])
    expect(readValue(typed, [listOf(sides)])).toEqual([224, 224]);
  expect(readValue("[1,500]", [listOf(steps)])).toEqual([1, 500]);
});

test("quotes around a name are no part of it, whether straight or curly", () => {
  for (const typed of [`"cat", 'Grevy’s'`, "“cat”, ‘Grevy’s’", "[„cat“, Grevy’s]", "cat，Grevy’s"])
    expect(readValue(typed, [listOf(text)])).toEqual(["cat", "Grevy’s"]);
  expect(readValue("“a b”: “c, d”", [mapOf(text)])).toEqual({ "a b": "c, d" });
});

test("keys and names that look like numbers stay as typed", () => {
  expect(readValue("01: 2, 1: 3", weights)).toEqual({ "01": 2, "1": 3 });
  expect(readValue("v: 1.10", [mapOf(text)])).toEqual({ v: "1.10" });
});

test("what JSON cannot hold goes as text, and not as a null that would mean the default", () => {
  expect(readValue("NaN", [number])).toBe("NaN");
  expect(readValue("[.inf]", weights)).toEqual([".inf"]);
});

test("broken lists and pairs say how to write them", () => {
  expect(() => readValue("[1, 2", weights)).toThrow("write a list");
  expect(() => readValue("a=b", [mapOf(text)])).toThrow("give each key a value");
});
