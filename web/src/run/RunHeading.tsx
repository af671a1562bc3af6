// A run at a glance: its state and the reason, its progress, and its best scores.
import type { ReactNode } from "react";
import type { Run } from "../api/types";
import { byImportance } from "../charts/grouping";
import { pageAt } from "../datasets/versions";
import { formatCount, formatDuration, formatValue } from "../format";
import { useNow } from "../ui/hooks";
import { Sentence } from "../ui/Sentence";
import { Age, Progress, StateBadge } from "../ui/status";
import { Controls } from "./Controls";
import { isHeadline } from "./task";
import { useSecondsLeft } from "./timeLeft";
import { secondsSpent } from "./timing";

export function RunHeading({ run }: { run: Run }) {
  const [spent, left] = [secondsSpent(run, useNow()), useSecondsLeft(run)];
  const { best, spec, parent } = run;
  const outer = run.tags["mlflow.parentRunId"];
  const scores = Object.keys(best?.metrics ?? {})
    .filter(
      (name) => name === best?.metric || (isHeadline(run, name) && !name.startsWith("val/top5")),
    )
    .sort(byImportance);
  const toldByFinding = run.state === "failed" && run.findings[0]?.severity === "error";
  return (
    <>
      <div className="row heading">
        <h1>{run.name}</h1>
        <span role="status" aria-label="State">
          <StateBadge state={run.state} />
        </span>
        <Controls run={run} />
      </div>
      {run.notes && (
        <p className="clip notes muted" title="In full under Details">
          {run.notes}
        </p>
      )}
      {run.deleted_at && (
        <p className="notice warning">
          This run is in the trash. Restore it to keep it, or it will be deleted for good.
        </p>
      )}
      {run.state_reason && !toldByFinding && (
        <p className={`notice ${run.state}`}>
          <Sentence text={run.state_reason} /> <NextStep run={run} />
        </p>
      )}
      <dl className="facts">
        <Fact label="Steps">
          <Progress run={run} />
        </Fact>
        {spec && (
          <Fact label="Epoch">
            {run.epoch ?? 0} {spec.epochs && <span className="muted">/ {spec.epochs}</span>}
          </Fact>
        )}
        {best &&
          scores.map((name) => (
            <Fact key={name} label={`${name} at best (epoch ${best.epoch})`}>
              <a
                className="strong plain"
                href={`#/runs/${run.id}/checkpoints`}
                title="See the checkpoints"
              >
                {formatValue(best.metrics[name])}
              </a>
            </Fact>
          ))}
        {spent !== null && (
          <Fact label="Time">
            {formatDuration(spent)}
            {left !== null && <span className="muted">, about {formatDuration(left)} left</span>}
          </Fact>
        )}
        {spec && (
          <Fact label="Data set">
            <a href={pageAt(spec.dataset)}>{spec.dataset}</a>
          </Fact>
        )}
        {spec && <Fact label="Towers">{spec.towers}</Fact>}
        {spec && spec.machines > 1 && <Fact label="Machines">{spec.machines}</Fact>}
        {parent && (
          <Fact label="Forked from">
            <a href={`#/runs/${parent.run}`}>
              {parent.run.slice(0, 8)}, step {formatCount(parent.step)}
            </a>
          </Fact>
        )}
        {outer && (
          <Fact label="Nested in">
            <a href={`#/runs/${encodeURIComponent(outer)}`}>{outer.slice(0, 8)}</a>
          </Fact>
        )}
        <Fact label="Project">
          <a href={`#/?project=${encodeURIComponent(run.project)}`}>{run.project}</a>
        </Fact>
        <Fact label="Created">
          <Age of={run.created_at} />
        </Fact>
      </dl>
    </>
  );
}

function Fact({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd className="clip">{children}</dd>
    </div>
  );
}

function NextStep({ run }: { run: Run }) {
  if (run.state === "queued") return <a href="#/queue">See the queue</a>;
  if (run.state === "lost") return "It goes on if its script writes again.";
  if (run.state !== "failed" || run.kind === "tracked") return null;
  return <a href={`#/runs/${run.id}/log`}>Read the log</a>;
}
