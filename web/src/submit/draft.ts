// The form's state as the address holds it, and what else changes when one field does.
import { applies, type Decided, type Field, rulesOut } from "../form/fields";
import type { Texts } from "../form/request";
import { type Tree, valueAt } from "../form/tree";
import { writeValue } from "../form/text";
import type { Changes } from "../shell/address";

export const DATASET = "spec.dataset";
export const MODEL = "spec.model.name";
export const SOURCES = ["run", "hub", "upload"] as const;

/** Each pair says one thing in two ways, so filling in one empties the other. */
const ALTERNATIVES = [
  ["spec.epochs", "spec.max_steps"],
  ["spec.schedule.every_steps", "spec.schedule.boundaries"],
  ["spec.model.depth", "spec.model.blocks"],
];

/** In the address, a spec's fields go by the names that they have in YAML. */
const keyOf = (path: string) => path.replace(/^spec\./, "");

export const textsIn = (query: URLSearchParams, fields: Field[]): Texts =>
  Object.fromEntries(fields.map(({ path }) => [path, query.get(keyOf(path)) ?? undefined]));

/** What a link names that is no field, and so would be missing from the run. */
export const strangersIn = (query: URLSearchParams, fields: Field[]) =>
  [...query.keys()].filter((key) => key !== "start" && !fields.some((f) => keyOf(f.path) === key));

export const asChanges = (texts: Texts): Changes =>
  Object.fromEntries(Object.entries(texts).map(([path, text]) => [keyOf(path), text ?? null]));

export const textsOf = (request: Tree, fields: Field[]): Texts =>
  Object.fromEntries(
    fields.flatMap(({ path, shapes }) => {
      const value = valueAt(request, path);
      return value === undefined ? [] : [[path, writeValue(value, shapes)]];
    }),
  );

/** One field for each path. One that is filled in is never hidden, since it would still be sent. */
export function shownFields(fields: Field[], texts: Texts, decided: Decided): Field[] {
  const fitting = fields.filter((field) => applies(field, decided));
  const pick = (path: string) =>
    fitting.find((field) => field.path === path) ??
    (texts[path] ? fields.find((field) => field.path === path) : undefined);
  return fields.filter((field) => pick(field.path) === field);
}

/** Empties what the newly decided values, a model's name for one, leave without a meaning. */
export function withoutOutdated(fields: Field[], texts: Texts, decided: Decided): Texts {
  const fits = (path: string, text: string) =>
    fields.some((f) => f.path === path && applies(f, decided) && !rulesOut(f, text, decided));
  const outdated = Object.keys(texts).filter((path) => texts[path] && !fits(path, texts[path]));
  // A name that goes takes the fields that waited for it along.
  const orphans = fields
    .filter(({ conditions }) => conditions.some(({ on }) => outdated.includes(on)))
    .map(({ path }) => path);
  return { ...texts, ...Object.fromEntries([...outdated, ...orphans].map((path) => [path, ""])) };
}

export function withoutAlternative(path: string, text: string): Texts {
  const pair = (text && ALTERNATIVES.find((paths) => paths.includes(path))) || [];
  return { ...Object.fromEntries(pair.map((other) => [other, ""])), [path]: text };
}

/**
 * A model that the data set or `init.run` chose is chosen whole: any `model` in the spec replaces
 * it. So before one of its fields changes, the others are written down as the form shows them.
 */
export function pinnedModel(shown: Field[], texts: Texts, resolved: Tree): Texts {
  if (texts[MODEL] || texts["spec.preset"] || texts["spec.init.hub"]) return {};
  const differs = ({ path, default: usual }: Field) => {
    const value = valueAt(resolved, path);
    if (!path.startsWith("spec.model.") || value === null || texts[path]) return false;
    if (usual === null) return Boolean(texts["spec.init.run"]);
    return JSON.stringify(value) !== JSON.stringify(usual);
  };
  return textsOf(resolved, shown.filter(differs));
}
