// The run list: search, filters and paging around the table.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, SERVER, unwrap } from "../api/client";
import { changedAddress, changeView, type Changes, useAddress, useTitle } from "../shell/address";
import { SearchBox } from "../ui/SearchBox";
import { Empty, Loaded } from "../ui/states";
import { STATES } from "../ui/status";
import { RunTable } from "./RunTable";

const PAGE_SIZE = 50;

/** Any change to the search starts again from the first page. */
const search = (changes: Changes) => changeView({ ...changes, pages: null });

export function RunList() {
  const { hash, query } = useAddress();
  const text = (key: string) => query.get(key) ?? "";
  const trash = query.has("trash");
  // Cursors only lead forwards, so the address keeps those of the pages before.
  const cursors = text("pages").split(".").filter(Boolean);
  const wanted = {
    q: text("q"),
    filter: text("filter"),
    sort: text("sort"),
    project: query.get("project"),
    state: STATES.filter((state) => state === text("state")),
    cursor: cursors.at(-1),
    limit: PAGE_SIZE,
    trash,
  };
  // Polled, because no stream tells of new runs.
  const runs = useQuery({
    queryKey: ["runs", wanted],
    queryFn: () => unwrap(api.GET("/api/v1/runs", { params: { query: wanted } })),
    placeholderData: keepPreviousData,
    refetchInterval: every(1500),
  });
  useTitle(trash ? "Trash" : "Runs");

  const narrowed = ["q", "filter", "project", "state", "pages"].some((key) => query.has(key));
  const showAll = <a href={trash ? "#/?trash=1" : "#/"}>Clear the search and filters</a>;
  const pageAt = (pages: string[]) => changedAddress(hash, { pages: pages.join(".") });
  return (
    <>
      <div className="row toolbar" role="search">
        <h1>{trash ? "Trash" : "Runs"}</h1>
        <SearchBox
          aria-label="Search runs"
          placeholder="Search names, notes, ids"
          maxLength={200}
          value={wanted.q}
          onCommit={(q) => search({ q })}
        />
        <SearchBox
          className="filter"
          aria-label="Filter"
          placeholder="Filter, then Enter: metrics.`val/loss` < 0.3 and params.towers = 2"
          onEnterOnly
          value={wanted.filter}
          onCommit={(filter) => search({ filter })}
        />
        <select
          aria-label="State"
          value={text("state")}
          onChange={({ target }) => search({ state: target.value })}
        >
          <option value="">Any state</option>
          {STATES.map((state) => (
            <option key={state}>{state}</option>
          ))}
        </select>
        {wanted.project && (
          <button title="Show every project" onClick={() => search({ project: null })}>
            <span className="clip">Project: {wanted.project}</span> ×
          </button>
        )}
        <a className="button" href={trash ? "#/" : "#/?trash=1"}>
          {trash ? "Back to runs" : "Trash"}
        </a>
      </div>
      <Loaded query={runs} what="the runs" remedy={showAll}>
        {({ items, next }) =>
          items.length ? (
            <>
              <RunTable runs={items} sort={wanted.sort} onSearch={search} />
              <nav className="row paging" aria-label="Pages">
                <span className="muted">
                  Runs {cursors.length * PAGE_SIZE + 1}–{cursors.length * PAGE_SIZE + items.length}
                </span>
                {cursors.length > 0 && <a href={pageAt(cursors.slice(0, -1))}>Previous page</a>}
                {next && !runs.isPlaceholderData && (
                  <a href={pageAt([...cursors, next])}>Next page</a>
                )}
              </nav>
            </>
          ) : narrowed ? (
            <Empty title="No run matches">{showAll}</Empty>
          ) : trash ? (
            <Empty title="The trash is empty">
              <p>A run that you delete waits here for 7 days, and can be restored.</p>
            </Empty>
          ) : (
            <FirstRun />
          )
        }
      </Loaded>
    </>
  );
}

function FirstRun() {
  return (
    <Empty title="No runs yet">
      <p>Add a folder of pictures, one subfolder for each class, and train on it.</p>
      <pre>
        {`export TOWERWATCH_SERVER=${SERVER}
towerwatch dataset add flowers ./flowers
towerwatch submit --set dataset=flowers`}
      </pre>
      <p>
        The run will appear here. For examples to look at, start with{" "}
        <code>towerwatch up --demo</code>.
      </p>
    </Empty>
  );
}
