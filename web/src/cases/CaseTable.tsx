// Each case's Dice: overall, by class and by region.
import { memo } from "react";
import type { ScoredCase } from "../api/types";
import { changeView } from "../shell/address";

export const formatDice = (dice: ScoredCase["dice"] | null | undefined) =>
  dice === null || dice === undefined ? "–" : Number(dice).toFixed(3);

const columnsOf = ({ class_dice, region_dice }: ScoredCase) => [
  ...Object.entries(class_dice).map(([name, dice]) => ({ kind: "class", name, dice })),
  ...Object.entries(region_dice).map(([name, dice]) => ({ kind: "region", name, dice })),
];

/** Memoized, since each step through the slices changes the address. */
export const CaseTable = memo(function CaseTable(props: {
  cases: ScoredCase[];
  shown: ScoredCase;
}) {
  const { cases, shown } = props;
  return (
    <div className="card scrolls bounded">
      <table aria-label="Cases" className="dense">
        <thead>
          <tr>
            <th>Case, worst first</th>
            <th className="number">Dice</th>
            {columnsOf(shown).map(({ kind, name }) => (
              <th key={kind + name} className="number" title={name}>
                <small className="clip">{kind}</small> <span className="clip">{name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {cases.map((row) => (
            <tr
              key={row.index}
              aria-current={row.index === shown.index}
              onClick={() => changeView({ case: row.index, slice: null })}
            >
              <th scope="row">
                <button className="link clip" title={row.source}>
                  {row.source}
                </button>
              </th>
              <td className="number strong">{formatDice(row.dice)}</td>
              {columnsOf(row).map(({ kind, name, dice }) => (
                <td
                  key={kind + name}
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
