// Choose the table's columns and their order.
import { useState } from "react";
import { changeView } from "../shell/address";
import { Dialog } from "../ui/Dialog";
import { headingOf } from "./cells";
import { KeyFinder, KeyName, Statistic } from "./KeyFinder";
import { distinct, type Key, writeKeys } from "./keys";
import type { Scope } from "./search";

/** Each is drawn for every row in view, and named in every request's address. */
const MOST_COLUMNS = 50;

interface Props {
  scope: Scope;
  shown: Key[];
  onClose: () => void;
}

export function ColumnsDialog({ scope, shown, onClose }: Props) {
  // Numbered, so that a row keeps the focus while it is moved or changed.
  const [columns, setColumns] = useState(shown.map((key, id) => ({ key, id })));
  const keys = columns.map(({ key }) => key);
  const unused = Math.max(0, ...columns.map(({ id }) => id + 1));
  const apply = (chosen: string | null) => {
    changeView({ columns: chosen });
    onClose();
  };
  return (
    <Dialog
      title="Columns"
      confirm="Show these"
      status={{ isPending: false, error: null }}
      onConfirm={() => apply(writeKeys(distinct(keys)) || "name")}
      onClose={onClose}
    >
      <div className="column-choice">
        <section className="stack">
          <h3>Add</h3>
          {columns.length < MOST_COLUMNS ? (
            <KeyFinder
              scope={scope}
              taken={keys}
              onPick={(key) => setColumns([...columns, { key, id: unused }])}
            />
          ) : (
            <p className="muted">The table holds {MOST_COLUMNS} columns. Remove one to add more.</p>
          )}
        </section>
        <section className="stack">
          <h3>Shown, from left to right</h3>
          <ol className="choices" aria-label="Columns shown">
            {columns.map((column, index) => {
              const name = headingOf(column.key).join(" ").trim();
              const others = columns.toSpliced(index, 1);
              return (
                <li key={column.id} className="key-row">
                  <KeyName of={column.key} />
                  <span className="row pushed">
                    <Statistic
                      of={column.key}
                      onChange={(key) => setColumns(columns.with(index, { ...column, key }))}
                    />
                    <button
                      type="button"
                      className="quiet"
                      aria-label={`Move ${name} earlier`}
                      onClick={() =>
                        setColumns(others.toSpliced(Math.max(0, index - 1), 0, column))
                      }
                    >
                      ↑
                    </button>
                    <button
                      type="button"
                      className="quiet"
                      aria-label={`Remove ${name}`}
                      onClick={() => setColumns(others)}
                    >
                      ×
                    </button>
                  </span>
                </li>
              );
            })}
          </ol>
          <button type="button" onClick={() => apply(null)}>
            Choose them for me
          </button>
        </section>
      </div>
    </Dialog>
  );
}
