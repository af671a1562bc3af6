// Turn the fork form into changes to a spec.
import { parse } from "yaml";
import { withValue } from "../form/tree";

type Spec = Record<string, unknown>;

export const isSection = (value: unknown): value is Spec =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** YAML, and so JSON too. A key may be a path, as the Details tab shows them. */
function parseOthers(text: string): Spec {
  const advice = "Write each of the other changes on a line of its own, as in batch_size: 32";
  let parsed: unknown;
  try {
    parsed = parse(text.trim() || "{}");
  } catch {
    throw new Error(advice);
  }
  if (!isSection(parsed)) throw new Error(advice);
  // Whole sections first, or one would replace the fields that were set by their paths.
  return Object.entries(parsed)
    .sort(([a], [b]) => a.split(".").length - b.split(".").length)
    .reduce<Spec>((spec, [path, value]) => withValue(spec, path, value), {});
}

/** What is written under other changes wins, since the fields above it come filled in. */
export function specChanges(length: Spec, learningRate: number, otherChanges: string): Spec {
  const others = parseOthers(otherChanges);
  const { optimizer = {} } = others;
  return {
    ...("epochs" in others || "max_steps" in others ? {} : length),
    ...others,
    optimizer: isSection(optimizer) ? { learning_rate: learningRate, ...optimizer } : optimizer,
  };
}
