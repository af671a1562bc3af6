// Drop files to predict them with a checkpoint.
import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { api, Unreachable, unwrap } from "../api/client";
import type { Checkpoint, Run } from "../api/types";
import { upload } from "../api/upload";
import { formatBytes } from "../format";
import { openNewJob } from "../inferences/jobs";
import { isSegmenter } from "../run/task";
import { DropZone } from "../ui/DropZone";
import { pickedFiles, type PlacedFile } from "../ui/folders";
import { Failure } from "../ui/states";
import { parcelOf } from "./parcel";
import { keepThumbnails } from "./thumbnails";

const UNSENT = new Error(
  "The files were not sent: the server is away. Drop them again once it is back.",
);

export function TryIt({ run, checkpoint }: { run: Run; checkpoint: Checkpoint }) {
  const [[sent, size], setProgress] = useState<[number, number]>([0, 0]);
  const sending = useRef<AbortController>(null);
  const predict = useMutation({
    mutationFn: async (listing: Promise<PlacedFile[]>) => {
      const { signal } = (sending.current = new AbortController());
      setProgress([0, 0]);
      const { name, body, files } = parcelOf(await listing);
      const onProgress = (bytes: number) => setProgress([bytes, body.size]);
      const { id } = await upload(body, name, { onProgress, signal });
      const made = await unwrap(
        api.POST("/api/v1/runs/{id}/checkpoints/{checkpoint}/predictions", {
          params: { path: { id: run.id, checkpoint: checkpoint.id } },
          body: { upload: id },
        }),
      );
      void keepThumbnails(made.id, files);
      return made;
    },
  });
  const send = (listing: Promise<PlacedFile[]>) =>
    predict.mutate(listing, { onSuccess: (made) => openNewJob("prediction", made) });

  const scans = isSegmenter(run);
  return (
    <div className="stack">
      <DropZone
        label={`Drop ${scans ? "scans" : "pictures"} here, or click to choose them`}
        disabled={predict.isPending}
        onFiles={(files) => send(Promise.resolve(pickedFiles(files)))}
        onFolder={send}
      >
        <span className="muted">
          {scans ? "NIfTI files, with all of a case’s modalities together" : "One or many"}, a
          folder, or one zip or tar. A worker’s CPU {scans ? "segments" : "classifies"} them with
          epoch {checkpoint.epoch}.
        </span>
      </DropZone>
      {predict.isPending && (
        <div className="row running">
          <span role="status">
            Uploading{size > 0 && `: ${formatBytes(sent)} of ${formatBytes(size)}`}
          </span>
          <button className="pushed" onClick={() => sending.current?.abort()}>
            Stop
          </button>
          <progress aria-label="Uploaded" value={sent / (size || 1)} />
        </div>
      )}
      <Failure error={predict.error instanceof Unreachable ? UNSENT : predict.error} />
    </div>
  );
}
