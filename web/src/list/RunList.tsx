// The run list and the trash: a search, its table, and the actions on what is selected.
import { SERVER } from "../api/client";
import { TRASH_TERM } from "../run/steering";
import { useAddress, useTitle } from "../shell/address";
import "../styles/list.css";
import { Empty, Loaded } from "../ui/states";
import { useRows } from "./rows";
import { RunTable } from "./RunTable";
import { firstRowOf } from "./scrolling";
import { readSearch, type Search, useColumns } from "./search";
import { useSelection } from "./selection";
import { SelectionBar } from "./SelectionBar";
import { Toolbar } from "./Toolbar";
import { useProjects } from "./vocabulary";

export function RunList() {
  const { query } = useAddress();
  const search = readSearch(query);
  useTitle(search.trash ? "Trash" : "Runs");
  return (
    <Listing
      key={String(search.trash)}
      search={search}
      chosen={query.get("columns")}
      firstRow={firstRowOf(query)}
    />
  );
}

interface Props {
  search: Search;
  chosen: string | null;
  firstRow: number;
}

function Listing({ search, chosen, firstRow }: Props) {
  const { trash } = search;
  const columns = useColumns(search, chosen);
  const { query, follow } = useRows(search, columns, firstRow);
  const selection = useSelection(trash, query.data);
  const showsProjects = useProjects(trash).length > 1 && !search.project;
  const showAll = <a href={trash ? "#/?trash=1" : "#/"}>Clear the search and filters</a>;
  return (
    <div className="run-list">
      <Toolbar search={search} columns={columns} total={query.data?.total} />
      <SelectionBar selection={selection} trash={trash} />
      <Loaded query={query} what="the runs" remedy={showAll}>
        {(rows) =>
          rows.total ? (
            <RunTable {...{ rows, firstRow, showsProjects, selection }} onView={follow} />
          ) : isNarrowed(rows.search) ? (
            <Empty title="No run matches">{showAll}</Empty>
          ) : trash ? (
            <Empty title="The trash is empty">
              <p>Deleted runs wait here. {TRASH_TERM}</p>
            </Empty>
          ) : (
            <FirstRun />
          )
        }
      </Loaded>
    </div>
  );
}

const isNarrowed = ({ q, filter, project, state }: Search) =>
  Boolean(q || filter || project || state.length);

function FirstRun() {
  return (
    <Empty title="No runs yet">
      <p>Add your pictures or scans, then train on them. The run will appear here.</p>
      <div className="row">
        <a className="button primary" href="#/datasets">
          Add a data set
        </a>
        <a className="button" href="#/new">
          Start a run
        </a>
      </div>
      <p>Or track a script of your own:</p>
      <pre>
        {`with towerwatch.track(server="${SERVER}") as run:
    run.log({"loss": 0.3}, step=1)`}
      </pre>
    </Empty>
  );
}
