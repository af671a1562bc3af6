// Say why a tab has nothing to show, and when it will.
import type { Run } from "../api/types";
import { Empty } from "../ui/states";
import { hasEnded } from "../ui/status";

export function NotYet({ run, what, when }: { run: Run; what: string; when: string }) {
  if (hasEnded(run)) {
    return (
      <Empty title={`No ${what}`}>
        <p>
          The run ended too early for that.{" "}
          {run.attempts.length ? (
            <a href={`#/runs/${run.id}/log`}>Read the log</a>
          ) : (
            <>
              No worker ever started it. <a href={`#/new?from=${run.id}`}>Clone it</a> to train.
            </>
          )}
        </p>
      </Empty>
    );
  }
  return (
    <Empty title={`No ${what} yet`}>
      <p>
        This fills in by itself {when}. {run.state === "paused" && "Resume the run to get there."}
      </p>
    </Empty>
  );
}
