// What a run was asked to do, and each attempt at it.
import type { Attempt, Run } from "../api/types";
import { Scans } from "../cases/Scans";
import { formatBytes, formatCount, plural } from "../format";
import { Pairs } from "../ui/Pairs";
import { Age } from "../ui/status";
import { Sample } from "./Sample";
import { isSegmenter } from "./task";
import { WarmStart } from "./WarmStart";

const when = (time: string | null) => time && new Date(time).toLocaleString();

export function DetailsTab({ run }: { run: Run }) {
  const about = Object.entries({
    Id: run.id,
    Kind: run.kind === "tracked" ? "Tracked: trained by its own script" : "Trained by a worker",
    Group: run.group,
    Submitter: run.submitter,
    Priority: run.spec && `${run.priority}${run.preemptible ? "" : ", never preempted"}`,
    Created: when(run.created_at),
    Started: when(run.started_at),
    Ended: when(run.ended_at),
    Stored: formatBytes(run.size_bytes),
    Notes: run.notes,
  }).filter(([, value]) => value);
  const params = Object.entries(run.params).filter(([, value]) => !run.spec || value !== null);
  const tags = Object.entries(run.tags);
  const specFile = `data:application/json,${encodeURIComponent(JSON.stringify(run.spec, null, 2))}`;
  return (
    <>
      {run.attempts.length > 0 && <Attempts run={run} />}
      <div className="halves">
        <section className="card padded" aria-label={run.spec ? "Spec" : "Params"}>
          <div className="row">
            <h2>{run.spec ? "Spec" : "Params"}</h2>
            {run.spec && (
              <a className="pushed" href={specFile} download="spec.json">
                spec.json
              </a>
            )}
          </div>
          <Pairs pairs={params} />
          {!params.length && (
            <p className="muted">
              None. A script gives them as <code>params</code> when it creates its run.
            </p>
          )}
        </section>
        <div className="stack">
          <section className="card padded" aria-label="About">
            <h2>About</h2>
            <Pairs pairs={about} />
          </section>
          {isSegmenter(run) && <Scans run={run} />}
          <Sample run={run} />
          <WarmStart run={run} />
          {tags.length > 0 && (
            <section className="card padded" aria-label="Tags">
              <h2>Tags</h2>
              <Pairs pairs={tags} />
            </section>
          )}
        </div>
      </div>
    </>
  );
}

function devices({ environment, gpus }: Attempt) {
  if (!environment) return "";
  const where = gpus.length ? `GPU ${gpus.join(", ")}` : "CPU";
  return `${plural(environment.towers, "tower")} on ${where}`;
}

function Machines({ attempt }: { attempt: Attempt }) {
  const { environment, partners } = attempt;
  return [attempt, ...partners].map(({ worker, gpus }, rank) => (
    <div key={rank}>
      {worker}{" "}
      <span className="muted">
        {devices({ ...attempt, gpus })}
        {environment && rank === partners.length && ` (${environment.hardware})`}
      </span>
    </div>
  ));
}

function Attempts({ run }: { run: Run }) {
  return (
    <div className="card scrolls">
      <table aria-label="Attempts">
        <thead>
          <tr>
            <th>Attempt</th>
            <th>Worker</th>
            <th className="number">From step</th>
            <th>Started</th>
            <th>Outcome</th>
            <th>Same bits as an unbroken run</th>
          </tr>
        </thead>
        <tbody>
          {run.attempts.map((attempt) => (
            <tr key={attempt.number}>
              <th scope="row">
                <a href={`#/runs/${run.id}?attempt=${attempt.number}`} title="Chart what it wrote">
                  Attempt {attempt.number}
                </a>
              </th>
              <td className="wraps">
                <Machines attempt={attempt} />
              </td>
              <td className="number">{formatCount(attempt.start_step)}</td>
              <td>
                <Age of={attempt.started_at} />
              </td>
              <td className="wraps">
                {attempt.outcome ?? "running"} <span className="muted">{attempt.reason}</span>
              </td>
              <td className="wraps">
                {attempt.exact === null ? "–" : attempt.exact ? "yes" : "no"}{" "}
                <span className="muted">{attempt.inexact_reasons.join(" ")}</span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
