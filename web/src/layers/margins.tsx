// What surrounds the heat map's cells. The keyboard gets the same from the cells themselves.
import type { Finding, Schemas } from "../api/types";
import { TITLES } from "../findings/marks";
import { formatCount } from "../format";
import { findingsOf, isPartOf } from "./choice";
import { type Row, scopes } from "./rows";
import type { Scale } from "./scale";
import { formatReading, type Statistic } from "./statistics";

const TEXT_HEIGHT = 13;
const [TICKS, MOST_WIDE_COLUMNS] = [7, 40];

interface Props {
  rows: Row[];
  /** Of a row, in pixels. */
  height: number;
  onChoose: (name: string) => void;
}

export function Names({ rows, height, chosen, onChoose }: Props & { chosen?: string }) {
  const names = rows.map(({ name }) => name);
  const groups = scopes(names, (rows.length * height) / TEXT_HEIGHT);
  // The first and the last have the margin to spill into.
  const fits = (size: number, at: number) =>
    size * height >= TEXT_HEIGHT || at === 0 || at === groups.length - 1;
  return (
    <div className="names" aria-hidden="true">
      {groups.map(({ name, size }, at) => (
        <div
          key={at}
          title={name}
          className={chosen && isPartOf(chosen, name) ? "strong" : "muted"}
          style={{ height: size * height }}
          onClick={() => onChoose(names.find((one) => isPartOf(one, name)) ?? name)}
        >
          {fits(size, at) && (
            <span>
              <bdi>{name.replace(/\/kernel$/, "")}</bdi>
            </span>
          )}
        </div>
      ))}
    </div>
  );
}

interface RecentProps extends Props {
  statistic: Statistic;
  scale: Scale;
  findings: Finding[];
}

export function Recent({ rows, height, statistic, scale, findings, onChoose }: RecentProps) {
  return (
    <div className="recent" aria-hidden="true">
      {rows.map(({ name, recent }) => {
        const [finite, [finding]] = [Number.isFinite(recent), findingsOf(findings, name)];
        return (
          <div key={name} onClick={() => onChoose(name)}>
            <span className="track">
              <i
                className={finite ? "" : "not-finite"}
                style={finite ? barOf(scale, recent) : { width: "100%" }}
              />
            </span>
            {height >= TEXT_HEIGHT && <span>{formatReading(statistic, recent)}</span>}
            {finding && <mark className={finding.severity} title={TITLES[finding.kind]} />}
          </div>
        );
      })}
    </div>
  );
}

/** From 0, which is in the middle if there are values of both signs. */
function barOf({ place }: Scale, value: number) {
  const [from, to] = [100 * place(0), 100 * place(value)];
  return { marginLeft: `${Math.min(from, to)}%`, width: `${Math.abs(to - from)}%` };
}

export function StepAxis({ columns }: { columns: Schemas["Stretch"][] }) {
  const spacing = Math.ceil(columns.length / TICKS);
  const justifyContent = columns.length > MOST_WIDE_COLUMNS ? "end" : "center";
  return (
    <div className="steps muted">
      {columns.map(({ last_step }, at) => {
        const tick = (columns.length - 1 - at) / spacing;
        return (
          <span key={at} style={{ justifyContent }}>
            {Number.isInteger(tick) && (
              <span className={tick === 0 || tick === 4 ? "" : "minor"}>
                {formatCount(last_step)}
              </span>
            )}
          </span>
        );
      })}
    </div>
  );
}
