// What an edit of a run changes. Only that is sent, so that others' edits meanwhile are kept.
import type { Run, Schemas } from "../api/types";

export type Editable = Pick<
  Run,
  "name" | "project" | "group" | "notes" | "tags" | "priority" | "preemptible"
>;

/** A stray space would make a second project that looks like the first. */
const trimmed = (value: unknown) => (typeof value === "string" ? value.trim() || null : value);

export function changesBetween(before: Editable, after: Editable): Schemas["RunChange"] {
  const { tags, ...fields } = after;
  const changed = Object.entries(fields)
    .filter(([name, value]) => value !== before[name as keyof typeof fields])
    .map(([name, value]) => [name, name === "notes" ? value : trimmed(value)] as const);
  const retagged = [
    ...Object.keys(before.tags).flatMap((key) => (Object.hasOwn(tags, key) ? [] : [[key, null]])),
    ...Object.entries(tags).filter(([key, value]) => before.tags[key] !== value),
  ] as [string, string | null][];
  return { ...Object.fromEntries(changed), tags: Object.fromEntries(retagged) };
}

/** Only what was retyped is trimmed. An empty row is left out. Throws at one that would be lost. */
export function tagsOf(rows: [string, string][], before: Run["tags"] = {}): Run["tags"] {
  const filled = rows
    .map(([key, value]): [string, string] => [
      Object.hasOwn(before, key) ? key : key.trim(),
      before[key] === value ? value : value.trim(),
    ])
    .filter(([key, value]) => key || value);
  const seen = new Set<string>();
  for (const [key, value] of filled) {
    if (!key) throw new Error(`The tag with the value “${value}” needs a name.`);
    if (seen.has(key)) throw new Error(`Two tags are named “${key}”. Rename or remove one.`);
    seen.add(key);
  }
  return Object.fromEntries(filled);
}
