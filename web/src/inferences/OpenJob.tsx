// One prediction or evaluation: its state, why it waits or failed, and the way to delete it.
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ForWriters } from "../access/session";
import { api, unwrap } from "../api/client";
import { formatCount } from "../format";
import { changeView } from "../shell/address";
import { Dialog } from "../ui/Dialog";
import { Sentence } from "../ui/Sentence";
import { StateBadge } from "../ui/status";
import { isUnfinished, type Job, type Noun } from "./jobs";

interface Props {
  noun: Noun;
  job: Job;
  title: string;
  actions?: ReactNode;
  onDeleted?: () => void;
  children: ReactNode;
}

export function OpenJob({ noun, job, title, actions, onDeleted, children }: Props) {
  const [asking, setAsking] = useState(false);
  const remove = useMutation({
    mutationFn: () =>
      unwrap(api.DELETE(`/api/v1/${noun}s/{id}`, { params: { path: { id: job.id } } })),
    onSuccess: () => {
      setAsking(false);
      onDeleted?.();
      changeView({ [noun]: null });
    },
  });
  return (
    <section className="stack job" aria-label={`Open ${noun}`}>
      <div className="row">
        <h3>{title}</h3>
        <span role="status" aria-label={`The ${noun}`}>
          <StateBadge state={job.state} />
        </span>
        <span className="muted">
          with epoch {job.epoch}, step {formatCount(job.step)}
          {job.tta !== "none" && `, averaged over ${job.tta === "flips" ? "flips" : "ten crops"}`}
        </span>
        <span className="row pushed">
          {actions}
          <ForWriters>
            <button onClick={() => setAsking(true)}>Delete {noun}</button>
          </ForWriters>
        </span>
      </div>
      <Standing job={job} />
      {children}
      {asking && (
        <Dialog
          title={`Delete this ${noun}?`}
          confirm="Delete for good"
          danger
          status={remove}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>
            {isUnfinished(job) ? "It is stopped, and its" : "Its"} results for <b>{title}</b> are
            removed. The checkpoint of epoch {job.epoch} goes too, if nothing else keeps it.
          </p>
        </Dialog>
      )}
    </section>
  );
}

function Standing({ job: { state, state_reason, error, progress } }: { job: Job }) {
  const reason = error ?? state_reason;
  if (state === "succeeded") return null;
  if (state === "running") {
    return (
      <div className="stack notice running">
        {reason ??
          (progress ? "Working…" : "The worker is building the model, which takes some seconds.")}
        <progress aria-label="Done" value={progress} />
      </div>
    );
  }
  return (
    <p className={`notice ${state}`}>
      <Sentence text={reason ?? state} />{" "}
      {state === "queued" && <a href="#/queue">See the queue</a>}
    </p>
  );
}
