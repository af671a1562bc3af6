// The buttons that steer a run. What cannot be undone asks first.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useMayWrite } from "../access/session";
import { runUrl } from "../api/client";
import type { Run } from "../api/types";
import { ForkDialog } from "../checkpoints/ForkDialog";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/states";
import { hasEnded } from "../ui/status";
import { EditDialog } from "./EditDialog";
import { STEER, TRASH_TERM } from "./steering";

type Action = keyof typeof STEER;

const QUESTIONS = {
  cancel: { title: "Cancel this run?", confirm: "Cancel run" },
  trash: { title: "Move this run to the trash?", confirm: "Move to trash" },
  purge: { title: "Delete this run for good?", confirm: "Delete for good" },
};

function consequence(action: keyof typeof QUESTIONS, run: Run) {
  if (action === "purge") return "Its metrics, log and checkpoints cannot be brought back.";
  if (action === "cancel") {
    return run.kind === "tracked"
      ? "This marks it as cancelled. Its script runs elsewhere, and is not stopped."
      : "A cancelled run cannot be resumed, but its checkpoints can be downloaded and forked.";
  }
  const stops = run.kind === "queued" && (run.state === "running" || run.state === "queued");
  return `${stops ? "This also cancels it. " : ""}${TRASH_TERM}`;
}

export function Controls({ run }: { run: Run }) {
  const [asking, setAsking] = useState<keyof typeof QUESTIONS | "fork" | "edit" | null>(null);
  const change = useMutation({
    mutationFn: (action: Action): Promise<unknown> => STEER[action](run.id),
    onSuccess: async (_, action) => {
      setAsking(null);
      if (action !== "purge") return;
      // Leave before anything is read again: the run is gone.
      location.replace("#/?trash=1");
      await new Promise((done) => addEventListener("hashchange", done, { once: true }));
    },
  });
  const close = () => {
    setAsking(null);
    change.reset();
  };
  const mayWrite = useMayWrite();
  const now = (action: Action, label: string) =>
    mayWrite && (
      <button disabled={change.isPending} onClick={() => change.mutate(action)}>
        {label}
      </button>
    );
  const ask = (question: typeof asking, label: string) =>
    mayWrite && <button onClick={() => setAsking(question)}>{label}</button>;

  const { best, state } = run;
  const compared = run.parent ? [run.parent.run, run.id] : [run.id];
  const steerable = run.kind === "queued" && !hasEnded(run);
  return (
    <>
      <div className="row pushed" role="group" aria-label="Controls">
        {run.deleted_at ? (
          <>
            {now("restore", "Restore")}
            {ask("purge", "Delete for good")}
          </>
        ) : (
          <>
            {steerable && (state === "paused" ? now("resume", "Resume") : now("pause", "Pause"))}
            {!hasEnded(run) && ask("cancel", "Cancel")}
            {ask("edit", "Edit")}
            <a className="button" href={`#/compare?runs=${compared.join(",")}`}>
              Compare
            </a>
            {run.spec && mayWrite && (
              <a
                className="button"
                href={`#/new?from=${run.id}`}
                title="Start a new run from this spec"
              >
                Clone
              </a>
            )}
            {best && ask("fork", "Fork")}
            {ask("trash", "Delete")}
          </>
        )}
        {best && (
          <a
            className="button primary"
            href={runUrl(run.id, "checkpoints/best/model.keras")}
            download
          >
            Download best model
          </a>
        )}
      </div>
      {!asking && <Failure error={change.error} />}
      {asking === "fork" && best && (
        <ForkDialog run={run} from={{ ...best, id: best.checkpoint }} onClose={close} />
      )}
      {asking === "edit" && <EditDialog run={run} onClose={close} />}
      {asking && asking !== "fork" && asking !== "edit" && (
        <Dialog
          {...QUESTIONS[asking]}
          danger
          status={change}
          onConfirm={() => change.mutate(asking)}
          onClose={close}
        >
          <p>{consequence(asking, run)}</p>
        </Dialog>
      )}
    </>
  );
}
