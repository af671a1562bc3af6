// Several runs side by side.

export function ComparePage() {
  return <h1>Compare</h1>;
}
