// One tensor or activation in full: its histograms, and a chart of each statistic.
import type { Ref } from "react";
import type { Run, WeightStats } from "../api/types";
import { Chart } from "../charts/Chart";
import { Loaded } from "../ui/states";
import type { Chosen } from "./choice";
import { Histograms } from "./Histograms";
import { useLayer } from "./queries";
import { curve, formatShape, KIND_NAMES, KINDS, measured } from "./statistics";

interface Props {
  run: Run;
  layout: WeightStats;
  chosen: Chosen;
  onChoose: (name: string) => void;
  ref: Ref<HTMLDivElement>;
}

export function LayerDetail({ run, layout, chosen: { kind, name }, onChoose, ref }: Props) {
  const { names, shapes } = KINDS[kind];
  return (
    <section className="stack layer" aria-label="Chosen layer">
      <div className="row" ref={ref}>
        <select aria-label="Layer" value={name} onChange={({ target }) => onChoose(target.value)}>
          {KIND_NAMES.map((group) => (
            <optgroup key={group} label={`${group}s`}>
              {layout[KINDS[group].names].map((option) => (
                <option key={option} value={option}>
                  {option}
                </option>
              ))}
            </optgroup>
          ))}
        </select>
        <span className="muted">
          {kind} of {formatShape(layout[shapes][layout[names].indexOf(name)]) || "one value"}
        </span>
      </div>
      {kind === "Tensor" && <Histograms run={run} name={name} />}
      <Loaded query={useLayer(run, name)} what="the layer">
        {(stats) => (
          <div className="charts">
            {measured(stats, kind).map(({ key, label, range }) => {
              const line = curve(stats, key, 0);
              return (
                <figure key={key} className="card chart" aria-label={label}>
                  <figcaption>{label}</figcaption>
                  <Chart lines={[line]} log={range === "powers" && !line.values.includes(0)} />
                </figure>
              );
            })}
          </div>
        )}
      </Loaded>
    </section>
  );
}
