// Turn the fork form into changes to a spec.

type Spec = Record<string, unknown>;

export const isSection = (value: unknown): value is Spec =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function parseOthers(text: string): Spec {
  const advice = 'Write the other changes as a JSON object, such as {"batch_size": 32}.';
  let parsed: unknown;
  try {
    parsed = JSON.parse(text.trim() || "{}");
  } catch {
    throw new Error(advice);
  }
  if (!isSection(parsed)) throw new Error(advice);
  return parsed;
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
