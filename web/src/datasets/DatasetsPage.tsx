// The data sets, or one of them.

export function DatasetsPage({ name }: { name?: string }) {
  return <h1>{name ?? "Data sets"}</h1>;
}
