// Read and set a nested field by its dotted path.

export type Tree = Record<string, unknown>;

export const valueAt = (tree: unknown, path: string) =>
  path.split(".").reduce((inner, key) => (inner as Tree | null | undefined)?.[key], tree);

export function withValue(tree: Tree, path: string, value: unknown): Tree {
  const [key = "", ...rest] = path.split(".");
  const inner = rest.length ? withValue((tree[key] ?? {}) as Tree, rest.join("."), value) : value;
  return { ...tree, [key]: inner };
}
