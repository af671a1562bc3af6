// Every tensor, or every activation, with a small curve and the latest value of each statistic.
import type { Finding, WeightStats } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { FindingBadge } from "../findings/marks";
import { isPartOf } from "./choice";
import { curve, formatShape, KINDS, measured, type Kind } from "./statistics";

interface Props {
  kind: Kind;
  stats: WeightStats;
  findings: Finding[];
  chosen?: string;
  onChoose: (name: string) => void;
}

export function LayerTable({ kind, stats, findings, chosen, onChoose }: Props) {
  const { names, shapes } = KINDS[kind];
  const brief = measured(stats, KINDS[kind].brief);
  if (!stats[names].length) return null;
  return (
    <div className="card scrolls">
      <table aria-label={`${kind}s`} className="dense layers">
        <thead>
          <tr>
            <th>{kind}</th>
            {brief.map(({ label }) => (
              <th key={label}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {stats[names].map((name, row) => (
            <tr key={name} aria-current={name === chosen}>
              <th scope="row">
                <button className="link" onClick={() => onChoose(name)}>
                  {name}
                </button>{" "}
                <small className="muted">{formatShape(stats[shapes][row])}</small>{" "}
                {findings
                  .filter(({ layers }) => layers.some((layer) => isPartOf(name, layer)))
                  .map(({ kind, severity }) => (
                    <FindingBadge key={kind} kind={kind} severity={severity} />
                  ))}
              </th>
              {brief.map(({ key, format }) => {
                const { steps, values } = curve(stats, key, row);
                return (
                  <td key={key}>
                    <span className="trend">
                      <Sparkline steps={steps} values={values} />
                      <span>{format(values.at(-1) ?? NaN)}</span>
                    </span>
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
