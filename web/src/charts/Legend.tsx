// A chart in figures: each line's value at the cursor or the end, its extremes, and its marks.
import { formatCount, formatValue } from "../format";
import { colourOf } from "./grouping";
import { extremes, type Line, nearest, nonFinite } from "./lines";

const SYMBOLS = [
  ["✕", NaN],
  ["▲", Infinity],
  ["▼", -Infinity],
] as const;

export function Legend({ lines, cursor }: { lines: Line[]; cursor: number | null }) {
  const marks = nonFinite(lines);
  return (
    <ul className="legend">
      {lines.map((line) => {
        const at = cursor === null ? line.steps.length - 1 : nearest(line, cursor);
        const [step, range] = [line.steps[at], extremes(line)];
        return (
          <li key={line.label}>
            <i style={{ background: `var(--${colourOf(line.label)})` }} />
            {line.label && <span className="split">{line.label} </span>}
            {step === undefined ? (
              <span className="muted">no points in this range</span>
            ) : (
              <span>
                <b>{formatValue(line.values[at])}</b>{" "}
                <span className="muted">at step {formatCount(step)}</span>
              </span>
            )}{" "}
            {range && (
              <span className="muted pushed">
                min {formatValue(range[0])}, max {formatValue(range[1])}
              </span>
            )}
          </li>
        );
      })}
      {marks.length > 0 && (
        <li className="marks">
          {SYMBOLS.map(([symbol, value]) => {
            const steps = marks.filter((mark) => Object.is(mark.value, value)).map((m) => m.step);
            const first = formatCount(steps.reduce((a, b) => Math.min(a, b), Infinity));
            return (
              steps.length > 0 && (
                <span key={symbol}>
                  {symbol} {formatValue(value)} {steps.length > 1 && "first "}at step {first}{" "}
                </span>
              )
            );
          })}
        </li>
      )}
    </ul>
  );
}
