// A prediction with its probability. A mark, and not only a colour, says whether it is right.
import { formatProbability } from "../format";
import type { Example } from "./queries";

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
