// One statistic by layer and step: input at the top, the latest step at the right.
import { type CSSProperties, type ReactNode, useMemo } from "react";
import type { Finding, Schemas } from "../api/types";
import { FindingBadge } from "../findings/marks";
import { formatCount } from "../format";
import { Cells, ScaleLegend } from "./Cells";
import { findingsOf } from "./choice";
import { useCursor } from "./cursor";
import { Names, Recent, StepAxis } from "./margins";
import type { Row } from "./rows";
import { scaleOf } from "./scale";
import { formatReading, type Statistic } from "./statistics";

/** In pixels. Rows get thinner so that the whole model stays in view. */
const [ROOM, TALLEST_ROW, THINNEST_ROW] = [440, 26, 3];

type Stretch = Schemas["Stretch"];

interface Props {
  statistic: Statistic;
  rows: Row[];
  columns: Stretch[];
  findings: Finding[];
  chosen?: string;
  onChoose: (name: string) => void;
  /** Shown while no cell is being read. */
  children: ReactNode;
}

export const formatSteps = ({ first_step: first, last_step: last }: Stretch) =>
  first === last
    ? `step ${formatCount(last)}`
    : `steps ${formatCount(first)} to ${formatCount(last)}`;

export function HeatMap({ statistic, rows, columns, findings, chosen, onChoose, children }: Props) {
  const scale = useMemo(
    () =>
      scaleOf(
        rows.flatMap(({ values }) => values),
        statistic.range,
      ),
    [rows, statistic],
  );
  const chosenRow = rows.findIndex(({ name }) => name === chosen);
  const last = { row: rows.length - 1, column: columns.length - 1 };
  const { cell, handlers } = useCursor(last, chosenRow, (at) => onChoose(rows[at]?.name ?? ""));
  const [row, column] = [cell && rows[cell.row], cell && columns[cell.column]];

  const height = Math.max(THINNEST_ROW, Math.min(TALLEST_ROW, Math.floor(ROOM / rows.length)));
  const share = 100 / columns.length;
  const layout = { "--row": `${height}px` } as CSSProperties;
  return (
    <>
      <div className="row heat-heading">
        <p role="status" aria-label="Reading">
          {row && column ? (
            <>
              {row.name} <b>{formatReading(statistic, Number(row.values[cell?.column ?? 0]))}</b>{" "}
              <span className="muted">at {formatSteps(column)}</span>{" "}
              {findingsOf(findings, row.name).map(({ kind, severity }) => (
                <FindingBadge key={kind} kind={kind} severity={severity} />
              ))}
            </>
          ) : (
            children
          )}
        </p>
        <ScaleLegend rows={rows} scale={scale} />
      </div>
      <div className="heat" style={layout}>
        <Names rows={rows} height={height} chosen={chosen} onChoose={onChoose} />
        <div
          className="cells"
          role="application"
          aria-label={`${statistic.label} by layer and step. Arrow keys read it, and Enter opens a layer.`}
          tabIndex={0}
          {...handlers}
        >
          <Cells rows={rows} scale={scale} />
          {chosenRow >= 0 && <i style={{ top: chosenRow * height }} />}
          {cell && (
            <i
              style={{
                top: cell.row * height,
                left: `${share * cell.column}%`,
                width: `${share}%`,
              }}
            />
          )}
        </div>
        <Recent {...{ rows, height, statistic, scale, findings, onChoose }} />
        <span className="muted">step</span>
        <StepAxis columns={columns} />
        <span className="muted">recent</span>
      </div>
    </>
  );
}
