// Build a request from a form's texts, and bring the server's complaints back to their fields.
import { Refusal } from "../api/client";
import type { Field } from "./fields";
import { readValue } from "./text";
import { type Tree, valueAt, withValue } from "./tree";

/** By the path of a field. */
export type Texts = Record<string, string | undefined>;

/** Only what has been filled in. `faults` are about the texts that could not be read. */
export function requestOf(fields: Field[], texts: Texts) {
  let body: Tree = {};
  const faults: Texts = {};
  for (const { path, shapes } of fields) {
    const text = texts[path];
    if (!text?.trim() || valueAt(body, path) !== undefined) continue;
    try {
      body = withValue(body, path, readValue(text, shapes));
    } catch (error) {
      faults[path] = (error as Error).message;
    }
  }
  return { body, faults };
}

/** `rest` has what belongs to no field, such as an outage. */
export function placeErrors(error: Error | null, fields: Field[], texts: Texts) {
  const placed: Texts = {};
  const errors = error instanceof Refusal ? error.errors : [];
  let whole = errors.length > 0;
  for (const { field, message } of errors) {
    const path = culprit(field, message, fields, texts);
    if (path) placed[path] ??= message;
    else whole = false;
  }
  return { placed, rest: whole ? null : error };
}

/** A complaint about a whole section goes to a field that it names: a filled one, if any. */
function culprit(at: string, message: string, fields: Field[], texts: Texts) {
  const paths = fields.map(({ path }) => path);
  const holder = paths.find((path) => `${at}.`.startsWith(`${path}.`));
  if (holder) return holder;
  const named = [...message.matchAll(/`([\w.]+)`|(\w+_\w+)/g)]
    .map(([, quoted, bare]) => (at === "body" ? "" : `${at}.`) + (quoted ?? bare ?? ""))
    .filter((path) => paths.includes(path));
  return named.find((path) => texts[path]) ?? named[0];
}
