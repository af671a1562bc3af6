// Each class's precision, recall and F1. A class's row leads to its confusions.
import type { Confusion } from "../api/types";
import { moveAmongRows } from "../ui/rowKeys";
import { formatCount } from "../format";
import { changeView, useAddress } from "../shell/address";
import type { Tally } from "./cells";
import type { ClassSearch } from "./choice";
import { MOST_CLASSES_IN_A_TABLE } from "./Matrix";

const SCORES = { precision: "Precision", recall: "Recall", f1: "F1" } as const;
const KEYS = Object.keys(SCORES) as (keyof typeof SCORES)[];

interface Props extends ClassSearch {
  scores: Confusion["per_class"];
  tally: Tally;
  voxels: boolean;
}

export function ClassScores({ scores, tally, voxels, sought, onSeek }: Props) {
  const usual = scores.length > MOST_CLASSES_IN_A_TABLE ? "f1" : "none";
  const asked = useAddress().query.get("worst") ?? usual;
  const sort = KEYS.find((key) => key === asked);
  const sortBy = (key: string) => changeView({ worst: key === usual ? null : key });
  // A share of nothing is no score, though the server gives it as 0.
  const rows = scores.map(({ name, support, precision, recall, f1 }, place) => ({
    name,
    support,
    precision: tally.predicted[place] ? precision : undefined,
    recall: support ? recall : undefined,
    f1: support || tally.predicted[place] ? f1 : undefined,
  }));
  if (sort) rows.sort((a, b) => (a[sort] ?? Infinity) - (b[sort] ?? Infinity));
  const entry = rows.find(({ name }) => name === sought) ?? rows[0];
  return (
    <section className="card padded stack class-scores">
      <h2>Scores by class</h2>
      <div className="scrolls row-list">
        <table aria-label="Scores by class" className="dense">
          <thead>
            <tr>
              <th>Class</th>
              {KEYS.map((key) => (
                <th key={key} className="number" aria-sort={key === sort ? "ascending" : undefined}>
                  <button title="Worst first" onClick={() => sortBy(key === sort ? "none" : key)}>
                    {SCORES[key]}
                  </button>
                </th>
              ))}
              <th className="number">{voxels ? "Voxels" : "Examples"}</th>
            </tr>
          </thead>
          <tbody onKeyDown={moveAmongRows}>
            {rows.map((row) => (
              <tr
                key={row.name}
                aria-current={row.name === sought}
                onClick={() => onSeek(row.name === sought ? "" : row.name)}
              >
                <th scope="row" title={row.name}>
                  <button className="link clip" tabIndex={row === entry ? 0 : -1}>
                    {row.name}
                  </button>
                </th>
                {KEYS.map((key) => (
                  <td key={key} className="number">
                    {row[key]?.toFixed(3) ?? "–"}
                  </td>
                ))}
                <td className="number muted">{formatCount(row.support)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {voxels && (
        <p className="muted">
          F1 is the Dice of all cases’ voxels together, in which large cases weigh more.
        </p>
      )}
    </section>
  );
}
