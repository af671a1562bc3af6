// The key to every chart: a row for each run, to hide, highlight, open or remove it.
import { pointsAt, useIsPointedAt } from "../charts/cursor";
import { Swatch } from "../charts/Legend";
import { StateBadge } from "../ui/status";
import { type Entry, useSelection } from "./selection";

type Selection = ReturnType<typeof useSelection>;

export function RunLegend({ entries }: { entries: Entry[] }) {
  const selection = useSelection();
  const ids = entries.map(({ run }) => run.id);
  const shown = ids.filter((id) => !selection.hidden.includes(id)).length;
  return (
    <>
      {entries.length > 2 && (
        <div className="row">
          <small className="muted">
            {shown} of {ids.length} shown
          </small>
          <button
            className="link pushed"
            onClick={() => selection.hide(shown < ids.length ? [] : ids)}
          >
            {shown < ids.length ? "Show all" : "Hide all"}
          </button>
        </div>
      )}
      <ul className="run-legend" aria-label="Compared runs">
        {entries.map((entry) => (
          <Row key={entry.run.id} entry={entry} selection={selection} />
        ))}
      </ul>
    </>
  );
}

function Row({ entry: { run, label, pen }, selection }: { entry: Entry; selection: Selection }) {
  const { hidden, hide, pinned, pin, remove } = selection;
  const shown = !hidden.includes(run.id);
  return (
    <li className={useIsPointedAt(run.id) ? "pointed" : undefined} {...pointsAt(run.id)}>
      <input
        type="checkbox"
        aria-label={`Show ${label}`}
        checked={shown}
        onChange={() => hide(shown ? [...hidden, run.id] : hidden.filter((id) => id !== run.id))}
      />
      <button
        aria-label={`Highlight ${label}`}
        title="Highlight"
        aria-pressed={pinned === run.id}
        onClick={() => pin(run.id)}
      >
        <Swatch pen={pen} />
      </button>
      <div>
        <a href={`#/runs/${run.id}`} title={label}>
          {label}
        </a>
        {run.state !== "succeeded" && <StateBadge state={run.state} />}
        {run.deleted_at && <small className="muted">in the trash</small>}
      </div>
      <button
        aria-label={`Remove ${label}`}
        title="Remove from the comparison"
        onClick={() => remove([run.id])}
      >
        ×
      </button>
    </li>
  );
}
