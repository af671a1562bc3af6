// One tensor or activation in full: its histograms, and a chart of each statistic.
import type { Ref } from "react";
import type { Run, WeightStats } from "../api/types";
import { Chart } from "../charts/Chart";
import { Loaded } from "../ui/states";
import type { Chosen } from "./choice";
import { Histograms } from "./Histograms";
import { useLayer } from "./queries";
import { curve, formatShape, KINDS, measured, type Kind } from "./statistics";

interface Props {
  run: Run;
  overview: WeightStats;
  chosen: Chosen;
  onChoose: (name: string) => void;
  ref: Ref<HTMLDivElement>;
}

export function LayerDetail({ run, overview, chosen: { kind, name }, onChoose, ref }: Props) {
  const { names, shapes, full } = KINDS[kind];
  return (
    <section className="stack layer" aria-label="Chosen layer">
      <div className="row" ref={ref}>
        <select aria-label="Layer" value={name} onChange={({ target }) => onChoose(target.value)}>
          {(Object.keys(KINDS) as Kind[]).map((group) => (
            <optgroup key={group} label={`${group}s`}>
              {overview[KINDS[group].names].map((option) => (
                <option key={option} value={option}>
                  {option}
                </option>
              ))}
            </optgroup>
          ))}
        </select>
        <span className="muted">
          {kind} of {formatShape(overview[shapes][overview[names].indexOf(name)]) || "one value"}
        </span>
      </div>
      {kind === "Tensor" && <Histograms run={run} name={name} />}
      <Loaded query={useLayer(run, name)} what="the layer">
        {(stats) => (
          <div className="charts">
            {measured(stats, full).map(({ key, label, log }) => {
              const line = curve(stats, key, 0);
              return (
                <figure key={key} className="card chart" aria-label={label}>
                  <figcaption>{label}</figcaption>
                  <Chart lines={[line]} log={log && !line.values.includes(0)} />
                </figure>
              );
            })}
          </div>
        )}
      </Loaded>
    </section>
  );
}
