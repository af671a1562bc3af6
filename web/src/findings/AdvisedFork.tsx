// The change that a finding advises, and the button that queues a fork with it.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, ofRun, onceEach, unwrap } from "../api/client";
import type { Finding, Run } from "../api/types";
import { useCheckpoints } from "../checkpoints/queries";
import { formatCount, formatSetting } from "../format";
import { Failure } from "../ui/states";
import { hasEnded } from "../ui/status";
import { listChanges } from "./changes";

export function AdvisedFork({ run, body }: { run: Run; body: NonNullable<Finding["fork"]> }) {
  const [headersFor] = useState(onceEach);
  const fork = useMutation({
    mutationFn: () =>
      unwrap(
        api.POST("/api/v1/runs/{id}/fork", { ...ofRun(run.id), body, headers: headersFor(body) }),
      ),
  });
  // Not the mutation's own `onSuccess`, which would pull back someone who has left the page.
  const queue = () =>
    fork.mutate(undefined, { onSuccess: ({ id }) => location.assign(`#/runs/${id}`) });
  const step = useCheckpoints(run.id).data?.find(({ id }) => id === body.checkpoint)?.step;
  const healthy = step === undefined ? "a checkpoint" : `step ${formatCount(step)}`;
  const changes = listChanges(body.spec, run.spec);
  return (
    <div className="advised">
      <ul aria-label="Advised changes">
        {changes.map(({ field, from, to }) => (
          <li key={field}>
            <code>{field}</code> <span className="muted">{formatSetting(from ?? "unset")} → </span>
            <span className="strong">{formatSetting(to ?? "unset")}</span>
          </li>
        ))}
      </ul>
      <div className="row">
        <button disabled={fork.isPending || fork.isSuccess || !!run.deleted_at} onClick={queue}>
          Fork with {changes.length === 1 ? "this change" : "these changes"}
        </button>
        <small className="muted">
          From {body.checkpoint === "start" || step === 0 ? "the start" : healthy}.{" "}
          {run.deleted_at
            ? "Restore this run first."
            : !hasEnded(run) && "This run is not stopped."}
        </small>
      </div>
      <Failure error={fork.error} />
    </div>
  );
}
