// What a run made of each example.
import type { Run } from "../api/types";

export function ExamplesTab({ run }: { run: Run }) {
  return <h2>Examples of {run.name}</h2>;
}
