// A run's own files, and the start of one of them.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, failure, ofRun, runUrl, unreachable, unwrap } from "../api/client";
import type { Run, Schemas } from "../api/types";

export type RunFile = Schemas["RunFile"];

export const PREVIEW_BYTES = 256_000;

export const fileUrl = (run: string, name: string) =>
  runUrl(run, `files/${name.split("/").map(encodeURIComponent).join("/")}`);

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

export async function readStart(run: string, name: string, bytes: number) {
  const headers = { Range: `bytes=0-${bytes - 1}` };
  const reply = await fetch(fileUrl(run, name), { headers, cache: "no-store" }).catch(unreachable);
  if (!reply.ok) throw failure(reply.status, await reply.json().catch(() => null));
  return new Uint8Array(await reply.arrayBuffer().catch(unreachable));
}
