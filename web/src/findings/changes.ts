// Set advised changes to a spec beside what the spec says now.
import { isSection } from "../checkpoints/changes";

interface Change {
  field: string;
  from: unknown;
  to: unknown;
}

/** As the server merges them: sections field by field, and all else whole. */
export function listChanges(changes: Record<string, unknown>, spec: unknown): Change[] {
  return Object.entries(changes).flatMap(([field, to]) => {
    const from = isSection(spec) ? spec[field] : undefined;
    if (!isSection(to)) return [{ field, from, to }];
    return listChanges(to, from).map((inner) => ({ ...inner, field: `${field}.${inner.field}` }));
  });
}
