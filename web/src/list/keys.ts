// Read and write the keys and clauses of the server's search syntax.

/** `attributes` are a run's own fields, which are written with no prefix. */
const ENTITIES = ["attributes", "metrics", "min", "max", "best", "params", "tags"] as const;

export interface Key {
  entity: (typeof ENTITIES)[number];
  name: string;
}

export const attribute = (name: string): Key => ({ entity: "attributes", name });

export const isMetric = ({ entity }: Key) => /^(metrics|min|max|best)$/.test(entity);

/** The syntax has three kinds of quote and no escapes, so a name with all three has no key. */
const quoteFor = (name: string) => ["`", '"', "'"].find((quote) => !name.includes(quote));

export const canWrite = ({ name }: Key) => quoteFor(name) !== undefined;

export function writeKey({ entity, name }: Key): string {
  if (entity === "attributes") return name;
  const quote = /^\w+$/.test(name) ? "" : (quoteFor(name) ?? "");
  return `${entity}.${quote}${name}${quote}`;
}

export const writeKeys = (keys: Key[]) => keys.map(writeKey).join(",");

export const sameKey = (a: Key) => (b: Key) => a.entity === b.entity && a.name === b.name;

export const distinct = (keys: Key[]) =>
  keys.filter((key, index) => keys.findIndex(sameKey(key)) === index);

const TOKEN = /(\w+)\.(?:`([^`]+)`|"([^"]+)"|'([^']+)'|([^\s`"'=!<>(),]+))|'[^']*'|"[^"]*"|\w+/g;

/** The keys in a sort, a filter or a list. In a filter, words such as `and` pass for attributes. */
export function readKeys(text: string): Key[] {
  return [...text.matchAll(TOKEN)].flatMap(([whole, prefix, ...names]: (string | undefined)[]) => {
    if (!prefix) return whole && /^\w/.test(whole) ? [attribute(whole)] : [];
    const entity = ENTITIES.find((known) => known === prefix);
    const name = names.find(Boolean);
    return entity && name ? [{ entity, name }] : [];
  });
}

export const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`;

export function withClause(filter: string, clause: string): string {
  if (` and ${filter} and `.includes(` and ${clause} and `)) return filter;
  return filter.trim() ? `${filter.trim()} and ${clause}` : clause;
}
