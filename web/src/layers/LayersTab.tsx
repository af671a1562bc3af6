// Every layer's statistics at a glance, and full charts of the one that is chosen.
import { Fragment } from "react";
import { runUrl } from "../api/client";
import type { Run, WeightStats } from "../api/types";
import { Chart } from "../charts/Chart";
import { Sparkline } from "../charts/Sparkline";
import { formatCount, formatValue, plural } from "../format";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { OF_ACTIVATIONS, OF_ONE_TENSOR, OF_TENSORS, useWeightStats } from "./statistics";

const KINDS = {
  Tensor: { names: "param_names", brief: OF_TENSORS, full: OF_ONE_TENSOR },
  Activation: { names: "activation_names", brief: OF_ACTIVATIONS, full: OF_ACTIVATIONS },
} as const;

interface Props {
  run: Run;
  kind: keyof typeof KINDS;
}

export function LayersTab({ run }: { run: Run }) {
  const overview = useWeightStats(run, { max_points: 80 });
  const cadence = plural(run.spec?.watch.every_steps ?? 0, "step");
  return (
    <Loaded query={overview} what="the layers">
      {(stats) =>
        stats.count ? (
          <>
            <div className="row toolbar">
              <p className="muted">
                Read every {cadence}; figures are from step {formatCount(stats.steps.at(-1) ?? 0)}.{" "}
                {stats.count > stats.steps.length
                  ? "The small curves skip readings: choose a layer to chart them all."
                  : "Choose a layer to chart it."}
              </p>
              <a className="button pushed" href={runUrl(run.id, "weight-stats.h5")} download>
                Download weight-stats.h5
              </a>
            </div>
            <LayerTable run={run} kind="Tensor" stats={stats} />
            <LayerTable run={run} kind="Activation" stats={stats} />
          </>
        ) : (
          <NotYet run={run} what="layer statistics" when={`after the first ${cadence}`} />
        )
      }
    </Loaded>
  );
}

function LayerTable({ run, kind, stats }: Props & { stats: WeightStats }) {
  const { names, brief } = KINDS[kind];
  const chosen = useAddress().query.get("layer");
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
            <Fragment key={name}>
              <tr>
                <th scope="row">
                  <button
                    className="link"
                    aria-expanded={name === chosen}
                    onClick={() => changeView({ layer: name === chosen ? null : name })}
                  >
                    {name}
                  </button>{" "}
                  {kind === "Tensor" && (
                    <small className="muted">{stats.param_shapes[row]?.join("×")}</small>
                  )}
                </th>
                {brief.map((statistic) => {
                  const values = statistic.values(stats, row);
                  return (
                    <td key={statistic.label}>
                      <span className="trend">
                        <Sparkline steps={stats.steps} values={values} />
                        <span>{formatValue(values.at(-1))}</span>
                      </span>
                    </td>
                  );
                })}
              </tr>
              {name === chosen && (
                <tr className="opened">
                  <td colSpan={brief.length + 1}>
                    <LayerCharts run={run} kind={kind} name={name} />
                  </td>
                </tr>
              )}
            </Fragment>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function LayerCharts({ run, kind, name }: Props & { name: string }) {
  return (
    <Loaded query={useWeightStats(run, { name: [name] })} what="the layer">
      {(stats) => (
        <div className="charts">
          {KINDS[kind].full.map(({ label, values }) => (
            <figure key={label} className="card chart" aria-label={label}>
              <figcaption>{label}</figcaption>
              <Chart lines={[{ label: "", steps: stats.steps, values: values(stats, 0) }]} />
            </figure>
          ))}
        </div>
      )}
    </Loaded>
  );
}
