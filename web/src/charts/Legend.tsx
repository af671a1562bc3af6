// A chart in figures: each line's value at the cursor or the end, its extremes, and its marks.
import { useMemo } from "react";
import { formatValue, plural } from "../format";
import { useCursor } from "./cursor";
import { extremes, type Line, nonFinite, type Pen, pointAt } from "./lines";
import { penOf, type Scene } from "./scene";
import { X_AXES } from "./xAxes";

const SYMBOLS = [
  ["✕", NaN],
  ["▲", Infinity],
  ["▼", -Infinity],
] as const;

export function Swatch({ pen }: { pen: Pen }) {
  return (
    <svg className="swatch" viewBox="0 0 16 4" aria-hidden="true">
      <path d="M0 2h16" stroke={`var(--${pen.colour})`} strokeDasharray={pen.dash?.join(" ")} />
    </svg>
  );
}

export function Legend({ scene, log }: { scene: Scene; log?: boolean }) {
  const { x } = useCursor();
  return (
    <ul className="legend">
      {scene.lines.map((line) => {
        const [point, range] = [pointAt(line, x), extremes(line.values)];
        return (
          <li key={line.label}>
            <Swatch pen={penOf(line)} />
            {line.label && <span className="split">{line.label} </span>}
            {point ? (
              <span>
                <b>{formatValue(point.value)}</b>{" "}
                <span className="muted">at {X_AXES[scene.axis].place(point.x)}</span>
              </span>
            ) : (
              <span className="muted">no points in this range</span>
            )}{" "}
            {range && (
              <span className="muted pushed">
                min {formatValue(range[0])}, max {formatValue(range[1])}
              </span>
            )}
          </li>
        );
      })}
      <Caveats scene={scene} log={log} />
    </ul>
  );
}

/** The last lines of a legend: where values were not finite, and why a log scale was not used. */
export function Caveats({ scene, log }: { scene: Scene; log?: boolean }) {
  const marks = useMemo(() => nonFinite(scene.lines).sort((a, b) => a.x - b.x), [scene]);
  const whose = (lines: Set<Line>, first: Line) =>
    first.id && `in ${lines.size > 1 ? plural(lines.size, "run") : first.label}`;
  return (
    <>
      {marks.length > 0 && (
        <li className="marks">
          {SYMBOLS.map(([symbol, value]) => {
            const alike = marks.filter((mark) => Object.is(mark.value, value));
            return (
              alike[0] && (
                <span key={symbol}>
                  {symbol} {formatValue(value)} {alike.length > 1 && "first "}at{" "}
                  {X_AXES[scene.axis].place(alike[0].x)}{" "}
                  {whose(new Set(alike.map(({ line }) => line)), alike[0].line)}
                </span>
              )
            );
          })}
        </li>
      )}
      {log && !scene.log && <li className="muted">Linear: it has values of 0 or less.</li>}
    </>
  );
}
