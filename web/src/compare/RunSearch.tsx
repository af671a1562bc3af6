// Find runs by their words, and put them into the comparison or take them out.
import { useState } from "react";
import { plural } from "../format";
import { changeView, useAddress } from "../shell/address";
import { SearchBox } from "../ui/SearchBox";
import { Loaded } from "../ui/states";
import { useSearch } from "./queries";
import { useSelection } from "./selection";

/** `open` lists the newest runs before anything is typed, until that list is closed. */
export function RunSearch({ open }: { open: boolean }) {
  const words = useAddress().query.get("find") ?? "";
  const [browsing, setBrowsing] = useState(open);
  if (open && !browsing) setBrowsing(true);
  const close = () => {
    setBrowsing(false);
    changeView({ find: null });
  };
  return (
    <>
      <SearchBox
        aria-label="Add or remove runs"
        placeholder="Add or remove runs"
        maxLength={200}
        value={words}
        onCommit={(find) => changeView({ find })}
        onClick={() => setBrowsing(true)}
      />
      {(browsing || words) && <Results words={words} onClose={open ? undefined : close} />}
    </>
  );
}

function Results({ words, onClose }: { words: string; onClose?: () => void }) {
  const { has, add, remove } = useSelection();
  return (
    <section className="found" aria-label="Runs found">
      <Loaded query={useSearch(words)} what="the runs">
        {({ items, next }) => {
          const ids = items.map(({ id }) => id);
          const [inside, outside] = [ids.filter(has), ids.filter((id) => !has(id))];
          return (
            <>
              <div className="row">
                {outside.length > 0 && (
                  <button className="link" onClick={() => add(outside)}>
                    Add {plural(outside.length, "run")}
                  </button>
                )}
                {inside.length > 0 && (
                  <button className="link" onClick={() => remove(inside)}>
                    Remove {plural(inside.length, "run")}
                  </button>
                )}
                {onClose && (
                  <button className="link pushed" onClick={onClose}>
                    Done
                  </button>
                )}
              </div>
              <ul>
                {items.map(({ id, name, project }) => (
                  <li key={id}>
                    <label title={`${name}, in ${project}`}>
                      <input
                        type="checkbox"
                        checked={has(id)}
                        onChange={() => (has(id) ? remove : add)([id])}
                      />
                      <span className="clip">{name}</span>
                      <small className="muted pushed">{id.slice(0, 6)}</small>
                    </label>
                  </li>
                ))}
              </ul>
              {next && <small className="muted">Only the newest. Type to find others.</small>}
              {!items.length && (
                <small className="muted">
                  {words ? "No run matches. Try other words, or an id." : "There are no runs yet."}
                </small>
              )}
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
