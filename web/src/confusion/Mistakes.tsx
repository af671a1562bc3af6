// The worst confusions, of all classes or of those that are searched for.
import { moveAmongRows } from "../ui/rowKeys";
import { formatCount } from "../format";
import { SearchBox } from "../ui/SearchBox";
import { type Cell, cellText, countOf, isSame, wholeOf } from "./cells";
import type { ClassSearch } from "./choice";
import type { MatrixProps } from "./MatrixTable";

const MOST_LISTED = 100;

export function Mistakes(props: MatrixProps & ClassSearch & { mistakes: Cell[] }) {
  const { tally, chosen, onChoose, mistakes, sought, onSeek } = props;
  const listed = mistakes.slice(0, MOST_LISTED);
  const entry = listed.find((cell) => isSame(cell, chosen)) ?? listed[0];
  return (
    <section className="card padded stack mistakes" aria-label="Worst confusions">
      <div className="row toolbar spread">
        <h2>
          Worst confusions{" "}
          {mistakes.length > listed.length && (
            <small className="muted">
              {listed.length} of {formatCount(mistakes.length)}
            </small>
          )}
        </h2>
        <SearchBox
          aria-label="Find a class"
          placeholder="Find a class"
          value={sought}
          onCommit={onSeek}
        />
      </div>
      {entry ? (
        <div className="scrolls row-list">
          <table aria-label="Worst confusions" className="dense">
            <thead>
              <tr>
                <th>True class</th>
                <th>Taken for</th>
                <th className="number">Count</th>
                <th className="number">
                  % of {tally.norm === "prediction" ? tally.norm : "truth"}
                </th>
              </tr>
            </thead>
            <tbody onKeyDown={moveAmongRows}>
              {listed.map((cell) => {
                const [label, prediction] = [tally.classes[cell.truth], tally.classes[cell.guess]];
                const count = countOf(tally, cell);
                return (
                  <tr
                    key={`${cell.truth} ${cell.guess}`}
                    aria-current={isSame(cell, chosen)}
                    onClick={() => onChoose(cell)}
                  >
                    <th scope="row" title={label}>
                      <button className="link clip" tabIndex={cell === entry ? 0 : -1}>
                        {label} <span className="unseen">taken for {prediction}</span>
                      </button>
                    </th>
                    <td title={prediction}>
                      <span className="clip">{prediction}</span>
                    </td>
                    <td className="number">{formatCount(count)}</td>
                    <td className="number">{cellText(count, wholeOf(tally, cell), true)}</td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      ) : (
        <p className="muted">
          {sought
            ? "No class of that name is confused in this epoch. Clear the search to see the others."
            : "Nothing is confused in this epoch."}
        </p>
      )}
    </section>
  );
}
