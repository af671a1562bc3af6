// A run's own files, each a download.
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { every } from "../api/cache";
import { allPages, api, ofRun, runUrl, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { formatBytes, formatCount } from "../format";

const SHOWN_AT_FIRST = 20;

const escaped = (path: string) => path.split("/").map(encodeURIComponent).join("/");

export const useFiles = (run: Run) =>
  useQuery({
    // A queued run saves its files just before a checkpoint, so they go stale together.
    queryKey: ["run", run.id, "checkpoints", "files"],
    queryFn: () =>
      allPages((query) =>
        unwrap(api.GET("/api/v1/runs/{id}/files", { params: { ...ofRun(run.id).params, query } })),
      ),
    // No event tells of a script's files.
    refetchInterval: run.kind === "tracked" && every(10_000),
  });

export function Files({ run }: { run: Run }) {
  const files = useFiles(run).data ?? [];
  const [showsAll, showAll] = useState(false);
  if (!files.length) return null;
  const shown = showsAll ? files : files.slice(0, SHOWN_AT_FIRST);
  return (
    <section className="card padded" aria-label="Files">
      <h2>Files</h2>
      <dl className="pairs">
        {shown.map(({ name, size }) => (
          <div key={name}>
            <dt>
              <a href={runUrl(run.id, `files/${escaped(name)}`)} download>
                {name}
              </a>
            </dt>
            <dd>{formatBytes(size)}</dd>
          </div>
        ))}
      </dl>
      {shown.length < files.length && (
        <button onClick={() => showAll(true)}>Show all {formatCount(files.length)}</button>
      )}
    </section>
  );
}
