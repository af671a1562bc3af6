// How long a run has trained, and how long it still needs. Times are in seconds.
import type { Attempt, Run } from "../api/types";

type Timed = Pick<Run, "kind" | "state"> & Span & { attempts: Span[] };
type Span = Pick<Run, "started_at" | "ended_at">;
type Training = Pick<Run, "step" | "total_steps"> & {
  current_attempt?: Pick<Attempt, "start_step" | "started_at"> | null;
};

/** The step that a page shows is a second or so old, which would swamp a shorter measure. */
const LEAST_SECONDS = 3;

const lasted = ({ started_at: start, ended_at: end }: Span, now: number) =>
  start ? (end ? Date.parse(end) / 1000 : now) - Date.parse(start) / 1000 : 0;

/** Time spent paused or back in the queue does not count. */
export function secondsSpent(run: Timed, now: number): number | null {
  if (!run.started_at || run.state === "lost") return null;
  const spans: Span[] = run.kind === "tracked" ? [run] : run.attempts;
  return spans.reduce((sum, span) => sum + lasted(span, now), 0);
}

/** At the pace since the attempt's first step. The time before that is start-up, and does not recur. */
export function secondsLeft(run: Training, firstStepAt: number, now: number): number | null {
  const { step, total_steps: total, current_attempt: attempt } = run;
  if (!attempt || !total) return null;
  // A step is timed by the worker's clock, which may be behind.
  const seconds = now - Math.max(firstStepAt, Date.parse(attempt.started_at) / 1000);
  const done = step - attempt.start_step - 1;
  return done > 0 && seconds >= LEAST_SECONDS ? (seconds / done) * (total - step) : null;
}
