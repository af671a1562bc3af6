// One run in the table.
import { memo } from "react";
import type { RunBrief, Series } from "../api/types";
import { Sparkline } from "../charts/Sparkline";
import { classOf, cellOf } from "./cells";
import { writeClause } from "./clauses";
import { trendOf } from "./columns";
import { canWrite, type Key, writeKey } from "./keys";
import { addClause, changeSearch } from "./search";
import type { Selection } from "./selection";
import { describeTag, tagsOf } from "./tags";

const MOST_TAGS = 2;

interface Props {
  run: RunBrief;
  row: number;
  columns: Key[];
  curve: Series | undefined;
  showsProject: boolean;
  ticked: boolean;
  onTick: Selection["tick"];
}

export const RunRow = memo(function RunRow(props: Props) {
  const { run, row, columns, curve, showsProject, ticked, onTick } = props;
  const trend = trendOf(columns);
  return (
    <tr aria-rowindex={row + 2} data-row={row} className={ticked ? "ticked" : undefined}>
      <td className="tick">
        <label>
          <input
            type="checkbox"
            aria-label={`Select ${run.name}`}
            checked={ticked}
            readOnly
            onClick={({ shiftKey }) => onTick(run, row, !ticked, shiftKey)}
          />
        </label>
      </td>
      <th scope="row">
        <a className="clip name" href={`#/runs/${run.id}`} title={run.name}>
          {run.name}
        </a>
        <Labels run={run} showsProject={showsProject} />
      </th>
      {columns.map((key) => (
        <td key={writeKey(key)} className={classOf(key)}>
          {key === trend && curve && <Sparkline {...curve} />}
          {cellOf(run, key)}
        </td>
      ))}
    </tr>
  );
});

function Labels({ run, showsProject }: Pick<Props, "run" | "showsProject">) {
  const tags = tagsOf(run);
  const others = tags.slice(MOST_TAGS);
  return (
    <span className="labels">
      {showsProject && (
        <button
          className="link"
          title={`Show only the project ${run.project}`}
          onClick={() => changeSearch({ project: run.project })}
        >
          {run.project}
        </button>
      )}
      {tags.slice(0, MOST_TAGS).map((tag) => {
        const key = { entity: "tags", name: tag[0] } as const;
        return (
          <button
            key={key.name}
            className="link tag"
            title={`Show only runs tagged ${describeTag(tag)}`}
            disabled={!canWrite(key)}
            onClick={() => addClause(writeClause(key, "=", tag[1]))}
          >
            {describeTag(tag)}
          </button>
        );
      })}
      {others.length > 0 && (
        <small className="muted" title={others.map(describeTag).join("\n")}>
          +{others.length}
        </small>
      )}
    </span>
  );
}
