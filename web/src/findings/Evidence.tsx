// What a finding rests on: its layers, classes, examples and figures.
import { type ReactNode, useState } from "react";
import { runUrl } from "../api/client";
import type { Finding, Run } from "../api/types";
import { Picture } from "../examples/Picture";
import { useTrends } from "../examples/queries";
import { type Choice, examplesAddress } from "../examples/view";
import { formatValue } from "../format";
import { isSegmenter } from "../run/task";

const [NAMES_SHOWN, EXAMPLES_SHOWN, EXAMPLE_SIDE] = [4, 7, 64];

/** The list in the Examples tab among which a finding's examples are. */
export const exampleList = ({ kind }: Finding): Partial<Choice> =>
  kind === "suspect_labels" ? { sort: "suspicion" } : { split: "train" };

export function Evidence({ run, finding }: { run: Run; finding: Finding }) {
  const { layers, classes, examples, evidence } = finding;
  const voxels = isSegmenter(run);
  const trends = useTrends(run.id, voxels ? [] : examples).data;
  const named = new Map(trends?.map((trend) => [trend.index, trend]));
  const list = exampleList(finding);
  return (
    <dl className="evidence">
      <Some label="Layers" shown={NAMES_SHOWN}>
        {layers.map((layer) => (
          <a key={layer} href={`#/runs/${run.id}/layers?layer=${encodeURIComponent(layer)}`}>
            {layer}
          </a>
        ))}
      </Some>
      <Some label="Classes" shown={NAMES_SHOWN}>
        {classes.map((name) => (
          <a key={name} href={`#/runs/${run.id}/confusion?class=${encodeURIComponent(name)}`}>
            {name}
          </a>
        ))}
      </Some>
      <Some label={named.size ? "Labelled" : "Examples"} shown={EXAMPLES_SHOWN}>
        {examples.map((index, place) => (
          <a
            key={place}
            className="example"
            title={named.get(index)?.source}
            {...(voxels
              ? { href: runUrl(run.id, `examples/${index}/image`), target: "_blank" }
              : { href: examplesAddress(run.id, { ...list, example: index }) })}
          >
            <Picture id={run.id} index={index} side={EXAMPLE_SIDE} />
            <span className="clip">{named.get(index)?.label ?? `#${index}`}</span>
          </a>
        ))}
      </Some>
      <Some label="Figures" shown={Infinity}>
        {Object.entries(evidence).map(([name, value]) => (
          <span key={name}>
            <span className="muted">{name.replaceAll("_", " ")}</span> {formatValue(value)}
          </span>
        ))}
      </Some>
    </dl>
  );
}

function Some({ label, shown, children }: { label: string; shown: number; children: ReactNode[] }) {
  const [whole, setWhole] = useState(false);
  if (!children.length) return null;
  return (
    <>
      <dt>{label}</dt>
      <dd aria-label={label}>
        {whole ? children : children.slice(0, shown)}
        {children.length > shown && (
          <button className="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>
            {whole ? "Fewer" : `${children.length - shown} more`}
          </button>
        )}
      </dd>
    </>
  );
}
