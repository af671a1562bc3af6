// A run's state and progress, alike in the list and on its page.
import type { RunBrief, RunState } from "../api/types";
import { formatAge, formatCount } from "../format";
import { useNow } from "./hooks";

/** Each state has its own shape, so that none is told by colour alone. */
const SHAPES: Record<RunState, string> = {
  queued: "M6 1.5a4.5 4.5 0 1 0 .01 0M6 3.8V6l1.5 1",
  running: "M3.5 2.2v7.6L9.8 6z",
  paused: "M4 2.5v7M8 2.5v7",
  succeeded: "M2 6.4l2.8 2.8L10 3",
  failed: "M2.8 2.8l6.4 6.4M9.2 2.8L2.8 9.2",
  cancelled: "M6 1.5a4.5 4.5 0 1 0 .01 0M3 9l6-6",
  lost: "M6 2v5M6 9.9v.1",
};

export const STATES = Object.keys(SHAPES) as RunState[];

export const hasEnded = ({ state }: RunBrief) =>
  state === "succeeded" || state === "failed" || state === "cancelled";

export function StateBadge({ state }: { state: RunState }) {
  return (
    <span className={`badge ${state}`}>
      <svg viewBox="0 0 12 12" aria-hidden="true">
        <path d={SHAPES[state]} />
      </svg>
      {state}
    </span>
  );
}

export function Progress({ run }: { run: RunBrief }) {
  const { step, total_steps: total } = run;
  if (!total) return <span>{formatCount(step)}</span>;
  return (
    <span className={`progress ${run.state}`}>
      <span>
        {formatCount(step)} <span className="muted">/ {formatCount(total)}</span>
      </span>
      <progress aria-label="Steps done" value={step} max={total} />
    </span>
  );
}

export function Age({ of }: { of: string }) {
  const moment = new Date(of);
  return (
    <time dateTime={of} title={moment.toLocaleString()}>
      {formatAge(useNow() - moment.getTime() / 1000)}
    </time>
  );
}
