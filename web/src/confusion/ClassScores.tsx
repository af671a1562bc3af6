// Each class's precision, recall and F1, and the commonest mistakes.
import type { Confusion } from "../api/types";
import { formatCount } from "../format";
import { changeView, useAddress } from "../shell/address";
import { commonestMistakes } from "./cells";

const SCORES = { precision: "Precision", recall: "Recall", f1: "F1" } as const;
const KEYS = Object.keys(SCORES) as (keyof typeof SCORES)[];

export function ClassScores({ confusion, voxels }: { confusion: Confusion; voxels: boolean }) {
  const { query } = useAddress();
  const sort = KEYS.find((key) => key === query.get("worst"));
  const rows = confusion.per_class.toSorted((a, b) => (sort ? a[sort] - b[sort] : 0));
  return (
    <div className="card scrolls bounded">
      <table aria-label="Scores by class" className="dense">
        <thead>
          <tr>
            <th>Class</th>
            {KEYS.map((key) => (
              <th key={key} className="number" aria-sort={key === sort ? "ascending" : undefined}>
                <button
                  title="Worst first"
                  onClick={() => changeView({ worst: key === sort ? null : key })}
                >
                  {SCORES[key]}
                </button>
              </th>
            ))}
            <th className="number">{voxels ? "Voxels" : "Examples"}</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.name}>
              <th scope="row" title={row.name}>
                <span className="clip">{row.name}</span>
              </th>
              {KEYS.map((key) => (
                <td key={key} className="number">
                  {row[key].toFixed(3)}
                </td>
              ))}
              <td className="number muted">{formatCount(row.support)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Mistakes({ confusion: { classes, matrix } }: { confusion: Confusion }) {
  const mistakes = commonestMistakes(matrix, 6);
  if (!mistakes.length) return null;
  return (
    <section className="card padded" aria-label="Commonest mistakes">
      <h2>Commonest mistakes</h2>
      <dl className="pairs">
        {mistakes.map(({ truth, guess, count }) => (
          <div key={`${truth} ${guess}`}>
            <dt>
              <b>{classes[truth]}</b> taken for <b>{classes[guess]}</b>
            </dt>
            <dd className="number">{formatCount(count)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
