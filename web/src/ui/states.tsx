// What stands in for content that is absent, on its way, or failed.
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Refusal } from "../api/client";

export function Empty({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Failure({ error }: { error: Error | null }) {
  return (
    error && (
      <p role="alert" className="notice bad">
        {error.message}
      </p>
    )
  );
}

interface LoadedProps<Data> {
  query: UseQueryResult<Data>;
  what: string;
  /** The way out, when the server refuses the request. */
  remedy?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** Through an outage, what was last read stays on the page. */
export function Loaded<Data>({ query, what, remedy, children }: LoadedProps<Data>) {
  const refused = query.error instanceof Refusal;
  if (query.data !== undefined && !refused) return children(query.data);
  // A retry clears the error while it is under way; the message should not blink.
  if (!query.errorUpdateCount) {
    return (
      <p role="status" className="loading">
        Loading {what}…
      </p>
    );
  }
  return (
    <Empty title={`Could not load ${what}`}>
      <p role="alert">{query.error?.message ?? "Trying again…"}</p>
      {!refused && <p>This page keeps trying.</p>}
      {(refused && remedy) || <button onClick={() => void query.refetch()}>Try again</button>}
    </Empty>
  );
}
