// How many examples each class has in each split. A picture's class chooses the samples beside it.
import type { Dataset } from "../api/types";
import { formatCount, formatValue } from "../format";
import { changeView, useAddress } from "../shell/address";
import { SearchBox } from "../ui/SearchBox";
import { splitsOf } from "./versions";

const MOST_ROWS = 300;
const SEARCHABLE_FROM = 20;

export function ClassTable({ dataset }: { dataset: Dataset }) {
  const { query } = useAddress();
  const { classes, class_counts: counts, volumes } = dataset;
  const [splits, words] = [splitsOf(dataset), query.get("find") ?? ""];
  const found = [...classes.entries()].filter(([, name]) =>
    name.toLowerCase().includes(words.toLowerCase()),
  );
  const largest = (counts.train ?? []).reduce((a, b) => Math.max(a, b), 1);
  const voxels = volumes?.voxel_counts.reduce((a, b) => a + b, 0) ?? 0;
  return (
    <section className="card classes" aria-label="Classes">
      <div className="row padded">
        <h2>{formatCount(classes.length)} classes</h2>
        {volumes && <span className="muted">and the scans that have each</span>}
        {classes.length >= SEARCHABLE_FROM && (
          <SearchBox
            className="pushed"
            aria-label="Find a class"
            placeholder="Find a class"
            value={words}
            onCommit={(find) => changeView({ find })}
          />
        )}
      </div>
      <div className="scrolls" tabIndex={0} role="group" aria-label="Class counts">
        <table className="dense" aria-label="Classes">
          <thead>
            <tr>
              <th>Class</th>
              {splits.map((split) => (
                <th key={split} className="number split-name">
                  {split}
                </th>
              ))}
              {volumes ? <th className="number">% of voxels</th> : <td className="class-bar" />}
            </tr>
          </thead>
          <tbody>
            {found.slice(0, MOST_ROWS).map(([number, name]) => {
              const chosen = query.get("label") === name;
              return (
                <tr key={name} aria-current={chosen}>
                  <th scope="row" title={name}>
                    {volumes ? (
                      <span className="clip">{name}</span>
                    ) : (
                      <button
                        className="link clip"
                        onClick={() => changeView({ label: chosen ? null : name })}
                      >
                        {name}
                      </button>
                    )}
                  </th>
                  {splits.map((split) => (
                    <td key={split} className="number">
                      {formatCount(counts[split]?.[number] ?? 0)}
                    </td>
                  ))}
                  {volumes ? (
                    <td className="number">
                      {formatValue((100 * (volumes.voxel_counts[number] ?? 0)) / voxels)}
                    </td>
                  ) : (
                    <td className="class-bar">
                      <i style={{ width: `${(100 * (counts.train?.[number] ?? 0)) / largest}%` }} />
                    </td>
                  )}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {!found.length && <p className="padded muted">No class has that in its name.</p>}
      {found.length > MOST_ROWS && (
        <p className="padded muted">These are the first {MOST_ROWS}. Search for the others.</p>
      )}
    </section>
  );
}
