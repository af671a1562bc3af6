// What a finding rests on: its layers, classes, examples and figures.
import { type ReactNode, useState } from "react";
import { SERVER } from "../api/client";
import type { Finding, Run } from "../api/types";
import { formatValue } from "../format";

const [NAMES_SHOWN, EXAMPLES_SHOWN] = [4, 10];

export function Evidence({ run, finding }: { run: Run; finding: Finding }) {
  const { layers, classes, examples, evidence } = finding;
  const pictures = `${SERVER}/api/v1/datasets/${encodeURIComponent(run.spec?.dataset ?? "")}/examples`;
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
          <a key={name} href={`#/runs/${run.id}/confusion`}>
            {name}
          </a>
        ))}
      </Some>
      <Some label="Examples" shown={EXAMPLES_SHOWN}>
        {examples.map((index, place) => (
          <a key={place} className="example" href={`${pictures}/${index}/image`} target="_blank">
            <img src={`${pictures}/${index}/image?size=96`} alt="" loading="lazy" />
            {index}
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
