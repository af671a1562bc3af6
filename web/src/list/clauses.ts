// Turn a condition that was picked from menus into a clause of a filter.
import { NUMBER, plainNumber } from "../form/numbers";
import { ATTRIBUTES } from "./attributes";
import { isMetric, type Key, quoted, writeKey } from "./keys";

export const OPERATORS = {
  "=": "is",
  "!=": "is not",
  "<": "is below",
  "<=": "is at most",
  ">": "is above",
  ">=": "is at least",
  ilike: "contains",
  "is not null": "has a value",
  "is null": "has no value",
};
export type Operator = keyof typeof OPERATORS;

/** A param may hold either. */
export function holds(key: Key): "number" | "date" | "text" | "either" {
  if (key.entity === "attributes") return ATTRIBUTES.get(key.name)?.holds ?? "text";
  return isMetric(key) ? "number" : key.entity === "params" ? "either" : "text";
}

export function operatorsFor(key: Key): [Operator, ...Operator[]] {
  const kind = holds(key);
  if (kind === "date") return [">=", "<"];
  const presence = ["is not null", "is null"] as const;
  if (kind === "text") return ["=", "!=", "ilike", ...presence];
  if (kind === "number") return ["<", "<=", ">", ">=", "=", "!=", ...presence];
  return ["=", "!=", "<", "<=", ">", ">=", "ilike", ...presence];
}

export const takesValue = (operator: Operator) => !operator.endsWith("null");

/** A param is ordered only as a number: as text, `0,5` would match the wrong runs unnoticed. */
export const takesNumber = (key: Key, operator: Operator) =>
  holds(key) === "number" || (holds(key) === "either" && /[<>]/.test(operator));

export function writeClause(key: Key, operator: Operator, value: string): string {
  const start = `${writeKey(key)} ${operator}`;
  const kind = holds(key);
  if (!takesValue(operator)) return start;
  if (operator === "ilike") return `${start} ${quoted(`%${value}%`)}`;
  if (kind === "date") return `${start} ${Date.parse(value) / 1000}`;
  if (takesNumber(key, operator)) return `${start} ${plainNumber(value)}`;
  return `${start} ${kind === "either" && NUMBER.test(value.trim()) ? value.trim() : quoted(value)}`;
}
