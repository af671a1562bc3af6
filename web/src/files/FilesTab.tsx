// A run's files, beside the one that is chosen.
import type { Run } from "../api/types";
import { formatBytes, formatCount } from "../format";
import { changeView, useAddress } from "../shell/address";
import "../styles/files.css";
import { SearchBox } from "../ui/SearchBox";
import { Loaded } from "../ui/states";
import { pictureType } from "./contents";
import { Preview } from "./Preview";
import { type RunFile, useFiles } from "./queries";

const MOST_LISTED = 300;

export function FilesTab({ run }: { run: Run }) {
  return (
    <Loaded query={useFiles(run)} what="the files">
      {(files) => <Files run={run.id} files={files} />}
    </Loaded>
  );
}

function Files({ run, files }: { run: string; files: RunFile[] }) {
  const { query } = useAddress();
  const search = query.get("q") ?? "";
  const found = files.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase()));
  const chosen =
    files.find(({ name }) => name === query.get("file")) ??
    found.find(({ name }) => pictureType(name)) ??
    found[0];
  return (
    <div className="files">
      <div className="stack">
        <SearchBox
          aria-label="Find a file"
          placeholder="Find a file"
          value={search}
          onCommit={(q) => changeView({ q })}
        />
        <ul className="card" aria-label="Files">
          {found.slice(0, MOST_LISTED).map(({ name, size }) => (
            <li key={name}>
              <button
                aria-current={name === chosen?.name}
                onClick={() => changeView({ file: name })}
              >
                <span>{name}</span> <small className="muted">{formatBytes(size)}</small>
              </button>
            </li>
          ))}
          {!found.length && <li className="padded muted">No file has that in its name.</li>}
        </ul>
        {found.length > MOST_LISTED && (
          <p className="muted">
            {formatCount(found.length - MOST_LISTED)} more: search for them by name.
          </p>
        )}
      </div>
      {chosen && <Preview key={chosen.name + chosen.sha256} run={run} file={chosen} />}
    </div>
  );
}
