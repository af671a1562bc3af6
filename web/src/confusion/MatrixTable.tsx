// A confusion matrix, or some of its classes, with a number in every cell. Arrow keys move in it.
import type { KeyboardEvent } from "react";
import {
  type Cell,
  cellText,
  countOf,
  describe,
  isSame,
  shade,
  type Tally,
  wholeOf,
} from "./cells";

export interface MatrixProps {
  tally: Tally;
  chosen?: Cell;
  onChoose: (cell: Cell) => void;
}

const MOVES: Record<string, [number, number] | undefined> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

function onKeyDown(event: KeyboardEvent<HTMLTableSectionElement>) {
  const [cell, move] = [event.target as HTMLTableCellElement, MOVES[event.key]];
  if (event.altKey || event.metaKey) return;
  if (move) {
    const row = (cell.parentElement as HTMLTableRowElement).sectionRowIndex + move[0];
    event.currentTarget.rows[row]?.cells[cell.cellIndex + move[1]]?.focus();
  } else if (event.key === "Enter" || event.key === " ") cell.click();
  else return;
  event.preventDefault();
}

export function MatrixTable({ tally, shown, chosen, onChoose }: MatrixProps & { shown: number[] }) {
  const { classes, norm } = tally;
  const size = shown.length > 12 ? "small" : shown.length > 5 ? "" : "large";
  const upright = shown.some((one) => (classes[one] ?? "").length > (size === "large" ? 10 : 3));
  const entry = chosen ?? { truth: shown[0] ?? 0, guess: shown[0] ?? 0 };
  const heading = (one: number, scope: "row" | "col") => (
    <th
      key={one}
      scope={scope}
      title={classes[one]}
      className={one === (scope === "row" ? chosen?.truth : chosen?.guess) ? "chosen" : ""}
    >
      <span className="clip">{classes[one]}</span>
    </th>
  );
  return (
    <div className="scrolls">
      <table role="grid" aria-label="Confusion matrix" className={`matrix ${size}`}>
        <thead className={upright ? "upright" : ""}>
          <tr>
            <td>
              Predicted →<br />
              True ↓
            </td>
            {shown.map((guess) => heading(guess, "col"))}
          </tr>
        </thead>
        <tbody onKeyDown={onKeyDown}>
          {shown.map((truth) => (
            <tr key={truth}>
              {heading(truth, "row")}
              {shown.map((guess) => {
                const cell = { truth, guess };
                const [count, whole] = [countOf(tally, cell), wholeOf(tally, cell)];
                const colour = `var(--${truth === guess ? "line-1" : "line-2"})`;
                const strength = `calc(${shade(count, whole).toFixed(2)} * var(--fullest))`;
                return (
                  <td
                    key={guess}
                    className={count ? "" : "zero"}
                    style={{ background: `color-mix(in srgb, ${colour} ${strength}, var(--page))` }}
                    title={describe(tally, cell)}
                    tabIndex={isSame(cell, entry) ? 0 : -1}
                    aria-selected={isSame(cell, chosen)}
                    onClick={() => onChoose(cell)}
                  >
                    {cellText(count, whole, norm !== "counts")}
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
