// A run's own files, and the start of one of them.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, ofRun, readRange, runUrl, unwrap } from "../api/client";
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
    refetchInterval: every(run.kind === "tracked" && 10_000),
  });

export const readStart = async (run: string, name: string, count: number) =>
  (await readRange(fileUrl(run, name), `bytes=0-${count - 1}`)).bytes;
