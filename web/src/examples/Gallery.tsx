// The pictures that a choice lists, a page at a time, and the one of them that is open.
import { type ReactNode, useEffect, useRef } from "react";
import { Refusal } from "../api/client";
import type { Run } from "../api/types";
import { useDataset } from "../cases/queries";
import { formatCount } from "../format";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { ExampleDialog } from "./ExampleDialog";
import { useExamples } from "./queries";
import { Tiles } from "./Tiles";
import { askedExample, type Choice } from "./view";

interface Props {
  run: Run;
  choice: Choice;
  pageSize: number;
  /** What stands above the pictures, once it is known how many there are. */
  children?: (count: number, choice: Choice) => ReactNode;
}

export function Gallery({ run, choice, pageSize, children }: Props) {
  const opened = askedExample(useAddress().query);
  const list = useRef<HTMLUListElement>(null);
  const examples = useExamples(run.id, choice, pageSize);
  const deleted = useDataset(run).error instanceof Refusal;
  const pages = examples.data?.pages ?? [];
  const indices = pages.flatMap(({ items }) => items.map(({ index }) => index));
  const [{ count, choice: shown } = { count: 0, choice }] = pages;
  const place = indices.indexOf(opened ?? -1);
  const { fetchNextPage, hasNextPage, isFetching, isError } = examples;

  // Ahead of need, so that the arrow keys run through the whole list.
  const nearEnd = place >= 0 && place >= indices.length - 3;
  useEffect(() => {
    if (nearEnd && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [nearEnd, hasNextPage, isFetching, isError, fetchNextPage]);

  const step = (by: number) => {
    const example = indices[place + by];
    if (example !== undefined) changeView({ example });
  };
  const close = () => {
    changeView({ example: null });
    list.current?.querySelector<HTMLElement>(`[data-index="${opened ?? ""}"]`)?.focus();
  };

  return (
    <>
      <Loaded query={examples} what="the examples">
        {() => (
          <>
            {children?.(count, shown)}
            {deleted && (
              <p className="notice">The data set has been deleted, and its pictures with it.</p>
            )}
            <ul ref={list} className="tiles" aria-label="Examples">
              {pages.map((page, number) => (
                <Tiles key={number} id={run.id} items={page.items} choice={shown} />
              ))}
            </ul>
            {count > pageSize && (
              <div className="row">
                {indices.length < count && (
                  <button onClick={() => void fetchNextPage()}>Show more</button>
                )}
                <span className="muted">
                  {formatCount(indices.length)} of {formatCount(count)}
                </span>
              </div>
            )}
          </>
        )}
      </Loaded>
      {opened !== undefined && (
        <ExampleDialog
          id={run.id}
          index={opened}
          epoch={choice.epoch}
          among={place < 0 ? undefined : { place, count, step }}
          onClose={close}
        />
      )}
    </>
  );
}
