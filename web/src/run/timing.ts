// How long a run has trained, and how long it still needs. Times are in seconds.
import type { Attempt, Run } from "../api/types";

export type Timed = Pick<Run, "kind" | "state" | "step" | "total_steps"> &
  Span & { attempts: (Span & Pick<Attempt, "start_step">)[] };
type Span = Pick<Run, "started_at" | "ended_at">;

const lasted = ({ started_at: start, ended_at: end }: Span, now: number) =>
  start ? (end ? Date.parse(end) / 1000 : now) - Date.parse(start) / 1000 : 0;

/** Time spent paused or back in the queue does not count. */
export function secondsSpent(run: Timed, now: number): number | null {
  if (!run.started_at || run.state === "lost") return null;
  const spans: Span[] = run.kind === "tracked" ? [run] : run.attempts;
  return spans.reduce((sum, span) => sum + lasted(span, now), 0);
}

export function secondsLeft(run: Timed, now: number): number | null {
  const attempt = run.attempts.at(-1);
  if (run.state !== "running" || !attempt || !run.total_steps) return null;
  const [done, left] = [run.step - attempt.start_step, run.total_steps - run.step];
  // Over the first few steps, the time is nearly all start-up.
  if (done < Math.min(200, Math.max(1, left / 10))) return null;
  return (lasted(attempt, now) / done) * left;
}
