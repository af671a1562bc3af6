// The actions on the selected runs, their progress, and what came of them.
import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { ForWriters } from "../access/session";
import type { RunBrief } from "../api/types";
import { formatCount, plural } from "../format";
import { Failure } from "../ui/states";
import { ActionDialog, QUESTIONS } from "./ActionDialog";
import { type Action, type ActionName, ACTIONS, type Outcome, performOnAll } from "./actions";
import type { Selection } from "./selection";

const MOST_COMPARED = 100;
const OF_RUNS = ["tag", "untag", "move", "pause", "resume", "cancel", "trash"] as const;
const OF_TRASH = ["restore", "purge"] as const;

interface Task {
  name: ActionName;
  runs: RunBrief[];
}

export function SelectionBar({ selection, trash }: { selection: Selection; trash: boolean }) {
  const [asking, setAsking] = useState<Task | null>(null);
  const [progress, setProgress] = useState(0);
  const stopper = useRef<AbortController>(null);
  const work = useMutation({
    mutationFn: ({ name, runs, form }: Task & { form: FormData }) => {
      const action: Action = ACTIONS[name];
      stopper.current = new AbortController();
      setProgress(0);
      return performOnAll(
        runs,
        (id) => action.perform(id, form),
        stopper.current.signal,
        setProgress,
      );
    },
    // The rest stay selected, so that they can be tried again.
    onSuccess: ({ done }) => selection.set(done, false),
  });

  const selected = [...selection.ticked.values()];
  const offer = (name: ActionName) => {
    const { label, suits }: Action = ACTIONS[name];
    const runs = suits ? selected.filter(suits) : selected;
    const start = () =>
      name in QUESTIONS
        ? setAsking({ name, runs })
        : work.mutate({ name, runs, form: new FormData() });
    return (
      runs.length > 0 && (
        <button key={name} onClick={start}>
          {label}
          {runs.length < selected.length && ` ${formatCount(runs.length)}`}
        </button>
      )
    );
  };
  const question = asking && QUESTIONS[asking.name];

  return (
    <div className="stack selection">
      {work.data && <Report {...work.variables} {...work.data} onClose={work.reset} />}
      <Failure error={selection.reading.error} />
      {work.isPending ? (
        <div className="row card padded">
          <span role="status">
            {formatCount(progress)} of {plural(work.variables.runs.length, "run")} done…
          </span>
          <button onClick={() => stopper.current?.abort()}>Stop</button>
        </div>
      ) : selection.reading.isPending ? (
        <p role="status" className="card padded">
          Selecting…
        </p>
      ) : (
        selected.length > 0 && (
          <div role="group" aria-label="Selected runs" className="row card padded">
            <span role="status" className="strong">
              {formatCount(selected.length)} selected
            </span>
            {!trash && <Compare runs={selected} />}
            <ForWriters>{(trash ? OF_TRASH : OF_RUNS).map(offer)}</ForWriters>
            <button className="quiet pushed" onClick={selection.clear}>
              Select none
            </button>
          </div>
        )
      )}
      {question && (
        <ActionDialog
          question={question}
          runs={asking.runs}
          onConfirm={(form) => {
            work.mutate({ ...asking, form });
            setAsking(null);
          }}
          onClose={() => setAsking(null)}
        />
      )}
    </div>
  );
}

function Compare({ runs }: { runs: RunBrief[] }) {
  if (runs.length < 2 || runs.length > MOST_COMPARED) {
    return (
      <button className="primary" disabled title={`Select from 2 to ${MOST_COMPARED} runs`}>
        Compare
      </button>
    );
  }
  return (
    <a className="button primary" href={`#/compare?runs=${runs.map(({ id }) => id).join(",")}`}>
      Compare
    </a>
  );
}

function Report({ name, runs, done, failed, onClose }: Task & Outcome & { onClose: () => void }) {
  const untried = runs.length - done.length - failed.length;
  return (
    <div
      role={failed.length ? "alert" : "status"}
      className={`notice ${failed.length ? "bad" : ""}`}
    >
      <div className="row">
        {ACTIONS[name].done}: {plural(done.length, "run")}.
        {failed.length > 0 && ` ${formatCount(failed.length)} failed.`}
        {untried > 0 && ` ${formatCount(untried)} not tried.`}
        <button className="link pushed" onClick={onClose}>
          Dismiss
        </button>
      </div>
      {failed.map(({ run, reason }) => (
        <p key={run.id}>
          <a href={`#/runs/${run.id}`}>{run.name}</a>: {reason}
        </p>
      ))}
    </div>
  );
}
