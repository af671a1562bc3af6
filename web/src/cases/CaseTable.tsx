// Each case's Dice: overall, by class and by region. The arrow keys move from case to case.
import { memo, type ReactNode } from "react";
import type { ScoredCase } from "../api/types";
import { moveAmongRows } from "../ui/rowKeys";
import { changeView } from "../shell/address";
import { columnsOf } from "./view";

export const formatDice = (dice: ScoredCase["dice"] | null | undefined) =>
  dice === null || dice === undefined ? "–" : Number(dice).toFixed(3);

export const showCase = ({ index }: ScoredCase) => changeView({ case: index, slice: null });

/** Memoized, since each step through the slices changes the address. */
export const CaseTable = memo(function CaseTable(props: {
  cases: ScoredCase[];
  shown: ScoredCase;
  column: string | null;
}) {
  const { cases, shown, column } = props;
  const columns = columnsOf(shown);
  const sorted = columns.find(({ key }) => key === column)?.key ?? null;
  const heading = (key: string | null, title: ReactNode) => (
    <th key={key} className="number" aria-sort={key === sorted ? "ascending" : undefined}>
      <button
        title="Worst first"
        onClick={() => changeView({ worst: key, case: null, slice: null })}
      >
        {title}
      </button>
    </th>
  );
  return (
    <div className="card scrolls row-list">
      <table aria-label="Cases" className="dense">
        <thead>
          <tr>
            <th>Case, worst first</th>
            {heading(null, "Dice")}
            {columns.map(({ key, kind, name }) =>
              heading(
                key,
                <>
                  <small className="clip">{kind}</small>{" "}
                  <span className="clip" title={name}>
                    {name}
                  </span>
                </>,
              ),
            )}
          </tr>
        </thead>
        <tbody onKeyDown={(event) => moveAmongRows(event)?.click()}>
          {cases.map((row) => (
            <tr key={row.index} aria-current={row === shown} onClick={() => showCase(row)}>
              <th scope="row">
                <button className="link clip" title={row.source} tabIndex={row === shown ? 0 : -1}>
                  {row.source}
                </button>
              </th>
              <td className="number strong">{formatDice(row.dice)}</td>
              {columnsOf(row).map(({ key, dice }) => (
                <td
                  key={key}
                  className="number"
                  title={dice === null ? "Neither mask has it" : undefined}
                >
                  {formatDice(dice)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
});
