// The fields that every run has, as columns. Each can also be sorted and filtered by.
import type { ReactNode } from "react";
import type { RunBrief } from "../api/types";
import { FindingsMark } from "../findings/marks";
import { formatDuration } from "../format";
import { useSecondsLeft } from "../run/timeLeft";
import { Age, Progress, StateBadge } from "../ui/status";

interface Attribute {
  title: string;
  width: number;
  holds: "text" | "number" | "date";
  cell: (run: RunBrief) => ReactNode;
}

export const clipped = (text: string) => (
  <span className="clip" title={text.slice(0, 1000)}>
    {text.slice(0, 200)}
  </span>
);

const text = (title: string, of: (run: RunBrief) => string | null): Attribute => ({
  title,
  width: 130,
  holds: "text",
  cell: (run) => clipped(of(run) ?? "–"),
});

const count = (title: string, of: (run: RunBrief) => number | null): Attribute => ({
  title,
  width: 84,
  holds: "number",
  cell: (run) => of(run) ?? "–",
});

const moment = (title: string, of: (run: RunBrief) => string | null): Attribute => ({
  title,
  width: 92,
  holds: "date",
  cell: (run) => {
    const time = of(run);
    return <span className="muted">{time ? <Age of={time} /> : "–"}</span>;
  },
});

export const ATTRIBUTES = new Map<string, Attribute>([
  ["state", { title: "State", width: 210, holds: "text", cell: (run) => <State run={run} /> }],
  ["step", { title: "Steps", width: 140, holds: "number", cell: (run) => <Progress run={run} /> }],
  ["epoch", count("Epoch", (run) => run.epoch)],
  ["project", text("Project", (run) => run.project)],
  ["group", text("Group", (run) => run.group)],
  ["submitter", text("Submitter", (run) => run.submitter)],
  ["priority", count("Priority", (run) => run.priority)],
  ["id", text("Id", (run) => run.id)],
  ["created_at", moment("Created", (run) => run.created_at)],
  ["started_at", moment("Started", (run) => run.started_at)],
  ["ended_at", moment("Ended", (run) => run.ended_at)],
]);

function State({ run }: { run: RunBrief }) {
  return (
    <>
      <span className="marks">
        <StateBadge state={run.state} />
        {run.current_attempt && <TimeLeft run={run} />}
      </span>
      <small className="marks muted">
        <FindingsMark run={run} />
        {run.state_reason && clipped(run.state_reason)}
      </small>
    </>
  );
}

function TimeLeft({ run }: { run: RunBrief }) {
  const left = useSecondsLeft(run);
  return left !== null && <small className="muted">{formatDuration(left)} left</small>;
}
