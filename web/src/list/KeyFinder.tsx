// Find a metric, param, tag or field by a part of its name.
import { useState } from "react";
import { byImportance } from "../charts/grouping";
import { plural } from "../format";
import { SearchBox } from "../ui/SearchBox";
import { Loaded } from "../ui/states";
import { ATTRIBUTES } from "./attributes";
import { attribute, canWrite, isMetric, type Key, sameKey, writeKey } from "./keys";
import type { Scope } from "./search";
import { useKeys } from "./vocabulary";

interface Props {
  scope: Scope;
  /** Keys that are not offered. */
  taken?: Key[];
  onPick: (key: Key) => void;
}

export function KeyFinder({ scope, taken = [], onPick }: Props) {
  const [words, setWords] = useState("");
  const keys = useKeys(scope, words);
  const fields = [...ATTRIBUTES]
    .filter(([name, { title }]) => `${name} ${title}`.toLowerCase().includes(words.toLowerCase()))
    .map(([name]) => ({ ...attribute(name), run_count: 0 }));
  return (
    <div className="key-finder">
      {/* Enter would send the dialog's form. */}
      <div onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}>
        <SearchBox
          aria-label="Find a metric, param or tag"
          placeholder="Find a metric, param or tag"
          maxLength={200}
          value={words}
          onCommit={setWords}
        />
      </div>
      <div className="choices">
        <Loaded query={keys} what="the names">
          {(pages) => {
            const found = pages.flatMap(({ items }) =>
              items.toSorted((a, b) => byImportance(a.name, b.name)),
            );
            const more = pages.some(({ next }) => next);
            const offered = [...found, ...fields].filter(
              (key) => canWrite(key) && !taken.some(sameKey(key)),
            );
            return (
              <>
                <ul aria-label="Names found">
                  {offered.map(({ run_count: runs, ...key }) => (
                    <li key={writeKey(key)}>
                      <button type="button" onClick={() => onPick(key)}>
                        <KeyName of={key} />
                        {runs > 0 && <small className="muted pushed">{plural(runs, "run")}</small>}
                      </button>
                    </li>
                  ))}
                </ul>
                <p role="status" className="muted">
                  {more && "These are the commonest. Type to find the others."}
                  {!more && !offered.length && "Nothing more has that name. Try a shorter part."}
                </p>
              </>
            );
          }}
        </Loaded>
      </div>
    </div>
  );
}

export function KeyName({ of }: { of: Key }) {
  const field = of.entity === "attributes";
  const name = (field && ATTRIBUTES.get(of.name)?.title) || of.name;
  return (
    <>
      <small className="kind muted">
        {field ? "field" : isMetric(of) ? "metric" : of.entity.slice(0, -1)}
      </small>{" "}
      <span className="clip" title={name}>
        {name}
      </span>{" "}
    </>
  );
}

const STATISTICS = { metrics: "last", best: "best", min: "lowest", max: "highest" };

/** Which of a metric's values is meant. */
export function Statistic({ of, onChange }: { of: Key; onChange: (key: Key) => void }) {
  if (!isMetric(of)) return null;
  return (
    <select
      aria-label={`Value of ${of.name}`}
      title="Best is its value at the best checkpoint"
      value={of.entity}
      onChange={({ target }) => onChange({ ...of, entity: target.value as Key["entity"] })}
    >
      {Object.entries(STATISTICS).map(([entity, title]) => (
        <option key={entity} value={entity}>
          {title}
        </option>
      ))}
    </select>
  );
}
