import { expect, test } from "vitest";
import { Refusal } from "../api/client";
import { fieldsOf } from "./fields";
import { placeErrors, requestOf } from "./request";

const count = { type: "integer" };
const fields = fieldsOf({
  conditions: [],
  json_schema: {
    $defs: { Spec: { properties: { epochs: count, steps: count, size: { type: "array" } } } },
    properties: { spec: { anyOf: [{ $ref: "#/$defs/Spec" }, { type: "null" }] } },
  },
});
const placed = (field: string, message: string, texts = {}) =>
  placeErrors(new Refusal(422, { errors: [{ field, message }] }), fields, texts);

test("a request holds only what was filled in and could be read", () => {
  const texts = { "spec.epochs": "3", "spec.steps": " ", "spec.size": "[1" };
  const { body, faults } = requestOf(fields, texts);
  expect(body).toEqual({ spec: { epochs: 3 } });
  expect(Object.keys(faults)).toEqual(["spec.size"]);
});

test("an item's error goes to its list", () => {
  expect(placed("spec.size.1", "too small")).toEqual({
    placed: { "spec.size": "too small" },
    rest: null,
  });
});

test("a section's error goes to a filled field that it names, or else to no field", () => {
  const message = "give `epochs` or `steps`";
  expect(placed("spec", message, { "spec.steps": "1" }).placed).toEqual({ "spec.steps": message });
  expect(placed("spec", "no").rest).toBeInstanceOf(Refusal);
});
