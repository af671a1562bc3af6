// What the import found, in one line.
import type { ReactNode } from "react";
import type { Dataset } from "../api/types";
import { formatBytes, formatCount } from "../format";
import { Age } from "../ui/status";
import { splitsOf } from "./versions";

const SPLIT_NAMES = { train: "Training", validation: "Validation", test: "Test" };
const brief = (number: number) => String(Number(number.toPrecision(3)));

export function Facts({ dataset }: { dataset: Dataset }) {
  const { volumes, imbalance, problem_count: problems } = dataset;
  const fact = (name: string, value: ReactNode, title?: string | null) =>
    value && (
      <div key={name} title={title ?? undefined}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    );
  const modalities = volumes?.modalities.map(
    ({ name, normalization }) => `${name} (${normalization})`,
  );
  return (
    <dl className="facts dataset-facts">
      {splitsOf(dataset).map((split) =>
        fact(SPLIT_NAMES[split], formatCount(dataset.splits[split] ?? 0)),
      )}
      {fact("Median size", dataset.median_size?.join(" × "))}
      {fact("Colour", !volumes && (dataset.channels === 1 ? "grey" : "RGB"))}
      {fact("Spacing", volumes?.has_geometry && `${volumes.spacing.map(brief).join(" × ")} mm`)}
      {fact("Modalities", modalities?.join(", "))}
      {imbalance &&
        fact(
          "Imbalance",
          `${brief(imbalance.ratio)} : 1`,
          `${imbalance.largest} to ${imbalance.smallest}`,
        )}
      {fact("Layout", dataset.layout)}
      {fact(
        "Problems",
        problems ? (
          <button className="link" onClick={() => document.getElementById("problems")?.focus()}>
            {formatCount(problems)}, listed below
          </button>
        ) : (
          "none"
        ),
      )}
      {fact("Stored", formatBytes(dataset.size_bytes))}
      {fact("Fingerprint", dataset.fingerprint?.slice(0, 8), dataset.fingerprint)}
      {fact("Added", <Age of={dataset.created_at} />)}
    </dl>
  );
}
