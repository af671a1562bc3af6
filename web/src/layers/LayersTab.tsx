// A heat map of the whole model, and one layer in full.
import { useMemo, useRef, useState } from "react";
import { runUrl } from "../api/client";
import type { Finding, Run, Schemas, WeightStats } from "../api/types";
import { useFindings } from "../findings/queries";
import { formatCadence } from "../format";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { AfterLastReading, BeforeFirstReading, isBreakdown } from "./Breakdown";
import { resolve, shownStatistic } from "./choice";
import { formatSteps, HeatMap } from "./HeatMap";
import { LayerDetail } from "./LayerDetail";
import { MapControls } from "./MapControls";
import { useHeatMap, useLayout } from "./queries";
import { rowsOf, standOut } from "./rows";
import { formatReading, measured, type Statistic } from "./statistics";

interface Props {
  run: Run;
  layout: WeightStats;
  /** Those that stand. */
  findings: Finding[];
  statistic: Statistic;
}

export function LayersTab({ run }: { run: Run }) {
  const { query } = useAddress();
  const all = useFindings(run.id).data ?? [];
  const findings = all.filter(({ cleared_step }) => cleared_step === null);
  return (
    <Loaded query={useLayout(run)} what="the layers">
      {(layout) => {
        const statistic = shownStatistic(layout, findings, query);
        if (!statistic) return <NoReadings run={run} findings={findings} />;
        return <Readings run={run} layout={layout} findings={findings} statistic={statistic} />;
      }}
    </Loaded>
  );
}

function NoReadings({ run, findings }: Pick<Props, "run" | "findings">) {
  const breakdown = findings.find(isBreakdown);
  if (breakdown) return <BeforeFirstReading run={run} breakdown={breakdown} />;
  const when = `after the first ${formatCadence(run.spec?.watch.every_steps ?? 0)}`;
  return <NotYet run={run} what="layer statistics" when={when} />;
}

function Readings(props: Props) {
  const peaks = useAddress().query.has("peaks");
  return (
    <Loaded query={useHeatMap(props.run, props.statistic, peaks)} what="the layers">
      {({ map, statistic }) =>
        map.recent ? (
          <Layers {...props} map={map} recent={map.recent} drawn={statistic} />
        ) : (
          <NoReadings {...props} />
        )
      }
    </Loaded>
  );
}

interface LayersProps extends Props {
  map: Schemas["HeatMap"];
  recent: Schemas["Stretch"];
  /** What `map` is of, which lags `statistic` while that is read. */
  drawn: Statistic;
}

function Layers({ run, layout, findings, statistic, map, recent, drawn }: LayersProps) {
  const { query } = useAddress();
  const ofTensors = measured(layout, "Tensor").includes(drawn);
  const all = useMemo(() => rowsOf(map, ofTensors), [map, ofTensors]);
  const vectors = query.has("vectors");
  const rows = useMemo(() => all.filter(({ minor }) => vectors || !minor), [all, vectors]);
  const outlier = standOut(all, drawn);

  // Held, or the charts would change layers under the reader at each reading of a live run.
  const [opening] = useState(outlier?.row.name ?? rows[0]?.name);
  const asked = query.get("layer");
  const candidates = [asked, ...findings.flatMap(({ layers }) => layers), opening];
  const chosen = candidates.map((name) => name && resolve(layout, name)).find(Boolean) || undefined;
  const detail = useRef<HTMLDivElement>(null);
  const onChoose = (layer: string) => {
    changeView({ layer, statistic: statistic.key });
    detail.current?.scrollIntoView({ block: "nearest" });
  };

  const breakdown = findings.find(isBreakdown);
  return (
    <>
      <div className="row toolbar">
        <MapControls
          layout={layout}
          statistic={statistic}
          hasVectors={all.some(({ minor }) => minor)}
          hasStretches={map.count > map.columns.length}
        />
        <a className="button pushed" href={runUrl(run.id, "weight-stats.h5")} download>
          Download weight-stats.h5
        </a>
      </div>
      {breakdown && breakdown.step > recent.last_step && <AfterLastReading breakdown={breakdown} />}
      <figure className="card padded stack" aria-label="Heat map">
        <HeatMap
          statistic={drawn}
          rows={rows}
          columns={map.columns}
          findings={findings}
          chosen={chosen?.name}
          onChoose={onChoose}
        >
          {outlier ? (
            <>
              <span className="muted">Stands out:</span>{" "}
              <button className="link" onClick={() => onChoose(outlier.row.name)}>
                {outlier.row.name}
              </button>{" "}
              <b>{formatReading(drawn, outlier.row.recent)}</b>{" "}
              <span className="muted">{outlier.remark}</span>
            </>
          ) : (
            <span className="muted">No layer stands out.</span>
          )}
        </HeatMap>
        <figcaption className="muted">
          <small>
            Input at the top. {describeCells(map, query.has("peaks"))} “Recent” is{" "}
            {map.count > 1 && "the median over "}
            {formatSteps(recent)}. Click a layer, or use the arrow keys and Enter, to open it below.
          </small>
        </figcaption>
      </figure>
      {asked && !resolve(layout, asked) && (
        <p className="notice">
          <code>{asked}</code> has no statistics. Only trainable tensors and activations within{" "}
          <code>watch.layers</code> do.
        </p>
      )}
      {chosen && (
        <LayerDetail ref={detail} run={run} layout={layout} chosen={chosen} onChoose={onChoose} />
      )}
    </>
  );
}

function describeCells({ count, columns }: Schemas["HeatMap"], peaks: boolean) {
  if (count === columns.length) return "A cell is one reading.";
  return `A cell is the ${peaks ? "peak" : "median"} of about ${Math.ceil(count / columns.length)} readings.`;
}
