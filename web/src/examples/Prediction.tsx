// A prediction with its probability. A mark, and not only a colour, says whether it is right.
import { formatShare, formatValue } from "../format";
import type { Example } from "./queries";

export function formatProbability(probability: Example["probability"]) {
  if (typeof probability !== "number") return formatValue(probability);
  return probability < 0.0005 ? "<0.1%" : formatShare(probability);
}

export function Prediction(props: Pick<Example, "label" | "prediction" | "probability">) {
  const { label, prediction, probability } = props;
  const right = label === prediction;
  return (
    <span className={`prediction ${right ? "succeeded" : "bad"}`} title={prediction}>
      <span role="img" aria-label={right ? "rightly taken for" : "wrongly taken for"}>
        {right ? "✓" : "✕"}
      </span>{" "}
      <span className="clip">{prediction}</span>{" "}
      <span className="muted">{formatProbability(probability)}</span>
    </span>
  );
}
