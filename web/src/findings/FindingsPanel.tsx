// What went wrong in a run and what to do next. A healthy run gives it no room.
import { ForWriters } from "../access/session";
import type { Finding, Run } from "../api/types";
import { examplesAddress } from "../examples/view";
import { formatCount, plural } from "../format";
import { Sentence } from "../ui/Sentence";
import { AdvisedFork } from "./AdvisedFork";
import { Evidence, exampleList } from "./Evidence";
import { FindingBadge, TITLES } from "./marks";
import { useFindings } from "./queries";

interface Props {
  run: Run;
  /** Each finding is then one line until it is opened, so that the tab below has the screen. */
  folded: boolean;
}

export function FindingsPanel({ run, folded }: Props) {
  const query = useFindings(run.id);
  if (!query.data) {
    // The run's own list tells whether there is anything to wait for.
    if (!run.findings.length) return null;
    return query.errorUpdateCount ? (
      <p role="alert" className="notice bad">
        Could not load the findings. {query.error?.message}{" "}
        <button onClick={() => void query.refetch()}>Try again</button>
      </p>
    ) : (
      <p className="notice muted">Loading {plural(run.findings.length, "finding")}…</p>
    );
  }
  if (!query.data.length) return null;
  const standing = query.data.filter(({ cleared_step }) => cleared_step === null);
  const cleared = query.data.filter(({ cleared_step }) => cleared_step !== null);
  return (
    <section aria-label="Findings" className="findings">
      {standing.map((finding, place) => (
        <Standing
          key={finding.kind}
          run={run}
          finding={finding}
          open={!folded && place === 0 && finding.severity !== "info"}
        />
      ))}
      {cleared.length > 0 && <Cleared findings={cleared} />}
    </section>
  );
}

function Standing({ run, finding, open }: { run: Run; finding: Finding; open: boolean }) {
  const { kind, severity, step, message, advice, fork } = finding;
  return (
    <details className={`card finding ${severity}`} aria-label={TITLES[kind]} open={open}>
      <summary>
        <FindingBadge kind={kind} severity={severity} />
        <span className="message">
          <Sentence text={message} />
        </span>
        <small className="muted">step {formatCount(step)}</small>
      </summary>
      <div className="halves">
        <div className="stack">
          <p>
            <Sentence text={advice} />{" "}
            {severity === "error" && <a href={`#/runs/${run.id}/log`}>Read the log</a>}
          </p>
          {kind === "suspect_labels" && (
            <p>
              <a href={examplesAddress(run.id, exampleList(finding))}>See the suspect labels</a>
            </p>
          )}
          <ForWriters>{fork && <AdvisedFork run={run} body={fork} />}</ForWriters>
        </div>
        <Evidence run={run} finding={finding} />
      </div>
    </details>
  );
}

function Cleared({ findings }: { findings: Finding[] }) {
  return (
    <details className="cleared muted">
      <summary>No longer holding: {findings.map(({ kind }) => TITLES[kind]).join(", ")}</summary>
      {findings.map(({ kind, step, cleared_step, message }) => (
        <p key={kind}>
          Steps {formatCount(step)} to {formatCount(cleared_step ?? step)}:{" "}
          <Sentence text={message} />
        </p>
      ))}
    </details>
  );
}
