// The table of runs. Only the rows in view are drawn; blank space stands for the rest.
import { type CSSProperties, useEffect } from "react";
import { useArrows } from "./arrows";
import { classOf, headingOf, widthOf } from "./cells";
import { trendOf } from "./columns";
import { attribute, type Key, readKeys, sameKey, writeKey } from "./keys";
import { ROW_HEIGHT, type Rows } from "./rows";
import { RunRow } from "./RunRow";
import { useScrolling } from "./scrolling";
import { changeSearch } from "./search";
import type { Selection } from "./selection";
import { itemsIn, type Span, widened } from "./spans";
import { useTrends } from "./trends";

/** Rows that are drawn beyond each edge of the view. */
const OVERSCAN = 6;

interface Props {
  rows: Rows;
  firstRow: number;
  showsProjects: boolean;
  selection: Selection;
  onView: (view: Span) => void;
}

export function RunTable({ rows, firstRow, showsProjects, selection, onView }: Props) {
  const { columns, items, offset, search, total } = rows;
  const { scroller, measure, view, resting } = useScrolling(rows, firstRow);
  const onKeyDown = useArrows(scroller, total);
  const trend = trendOf(columns);
  const curves = useTrends(itemsIn(rows, widened(resting, OVERSCAN)), trend?.name);
  useEffect(() => {
    if (view.end) onView(view);
  });

  const { start, end } = widened(view, OVERSCAN, total);
  const widths = columns.map((key) => widthOf(key, key === trend));
  const sizes = {
    "--row": `${ROW_HEIGHT}px`,
    "--columns": `${widths.reduce((sum, width) => sum + width, 0)}px`,
  };
  const blank = (count: number) =>
    count > 0 && <tr aria-hidden className="blank" style={{ height: count * ROW_HEIGHT }} />;

  return (
    <div
      ref={scroller}
      className="card runs"
      style={sizes as CSSProperties}
      tabIndex={-1}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <table aria-label="Runs" aria-rowcount={total + 1}>
        <thead>
          <tr aria-rowindex={1}>
            <th scope="col" className="tick">
              <TickAll rows={rows} selection={selection} />
            </th>
            <Heading of={attribute("name")} lines={["", "Name"]} sort={search.sort} />
            {columns.map((key, index) => (
              <Heading key={writeKey(key)} of={key} width={widths[index]} sort={search.sort} />
            ))}
          </tr>
        </thead>
        <tbody>
          {blank(start)}
          {Array.from({ length: end - start }, (_, index) => {
            const row = start + index;
            const run = items[row - offset];
            return run ? (
              <RunRow
                key={run.id}
                {...{ run, row, columns }}
                curve={curves.get(run.id)}
                showsProject={showsProjects}
                ticked={selection.ticked.has(run.id)}
                onTick={selection.tick}
              />
            ) : (
              <tr key={row} aria-rowindex={row + 2} className="awaited">
                <td className="tick" />
                <td colSpan={columns.length + 1}>
                  <span className="unseen">Loading…</span>
                </td>
              </tr>
            );
          })}
          {blank(total - end)}
        </tbody>
      </table>
    </div>
  );
}

function TickAll({ rows, selection }: Pick<Props, "rows" | "selection">) {
  const { ticked, clear, setSpan } = selection;
  const all = ticked.size >= rows.total && rows.items.every(({ id }) => ticked.has(id));
  return (
    <label>
      <input
        ref={(box) => {
          if (box) box.indeterminate = !all && ticked.size > 0;
        }}
        type="checkbox"
        aria-label="Select all"
        checked={all}
        onChange={() => (all ? clear() : setSpan({ start: 0, end: rows.total }, true))}
      />
    </label>
  );
}

interface HeadingProps {
  of: Key;
  lines?: [string, string];
  width?: number;
  sort: string;
}

function Heading({ of, lines: [above, title] = headingOf(of), width, sort }: HeadingProps) {
  const sorted = readKeys(sort).some(sameKey(of));
  const order = !sorted ? undefined : sort.startsWith("-") ? "descending" : "ascending";
  const next = order === "ascending" ? `-${sort}` : order ? null : writeKey(of);
  return (
    <th scope="col" aria-sort={order} className={classOf(of)} style={{ width }}>
      <button title={`Sort by ${writeKey(of)}`} onClick={() => changeSearch({ sort: next })}>
        <small className="clip">{above}</small> <span className="clip">{title}</span>
      </button>
    </th>
  );
}
