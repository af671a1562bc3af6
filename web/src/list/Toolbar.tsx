// The run list's heading, and the controls that narrow it.
import { useState } from "react";
import { formatCount, plural } from "../format";
import { SearchBox } from "../ui/SearchBox";
import { STATES } from "../ui/status";
import { ColumnsDialog } from "./ColumnsDialog";
import { FilterDialog } from "./FilterDialog";
import type { Key } from "./keys";
import { changeSearch, type Search } from "./search";
import { useProjects } from "./vocabulary";

interface Props {
  search: Search;
  columns: Key[] | undefined;
  total: number | undefined;
}

export function Toolbar({ search, columns, total }: Props) {
  const { q, filter, project, state, trash } = search;
  const [open, setOpen] = useState<"filter" | "columns" | null>(null);
  const projects = useProjects(trash);
  const close = () => setOpen(null);
  return (
    <>
      <div className="row">
        <h1>{trash ? "Trash" : "Runs"}</h1>
        <output aria-label="Count" className="muted">
          {total !== undefined && plural(total, "run")}
        </output>
        <button className="pushed" disabled={!columns} onClick={() => setOpen("columns")}>
          Columns
        </button>
        <a className="button" href={trash ? "#/" : "#/?trash=1"}>
          {trash ? "Back to runs" : "Trash"}
        </a>
      </div>
      <div className="row narrowing" role="search">
        <SearchBox
          aria-label="Search runs"
          placeholder="Search names, notes, ids"
          maxLength={200}
          value={q}
          onCommit={(q) => changeSearch({ q })}
        />
        <select
          aria-label="Project"
          value={project ?? ""}
          onChange={({ target }) => changeSearch({ project: target.value })}
        >
          <option value="">All projects</option>
          {project && !projects.some(({ value }) => value === project) && (
            <option value={project}>{project}</option>
          )}
          {projects.map(({ value, run_count: runs }) => (
            <option key={value} value={value}>
              {value} ({formatCount(runs)})
            </option>
          ))}
        </select>
        <select
          aria-label="State"
          value={state[0] ?? ""}
          onChange={({ target }) => changeSearch({ state: target.value })}
        >
          <option value="">Any state</option>
          {STATES.map((state) => (
            <option key={state}>{state}</option>
          ))}
        </select>
        <button onClick={() => setOpen("filter")}>Add filter</button>
        <SearchBox
          className="filter"
          aria-label="Filter"
          placeholder="Or type one: metrics.`val/loss` < 0.3 and params.towers = 2"
          onEnterOnly
          value={filter}
          onCommit={(filter) => changeSearch({ filter })}
        />
      </div>
      {open === "filter" && <FilterDialog scope={search} onClose={close} />}
      {open === "columns" && columns && (
        <ColumnsDialog scope={search} shown={columns} onClose={close} />
      )}
    </>
  );
}
