// What an action on the selected runs asks first: a tag, a project, or whether it is meant.
import { type ReactNode, useId } from "react";
import type { RunBrief } from "../api/types";
import { plural } from "../format";
import { TRASH_TERM } from "../run/steering";
import { Dialog } from "../ui/Dialog";
import type { ActionName } from "./actions";
import { tagsOf } from "./tags";
import { useProjects } from "./vocabulary";

const MOST_NAMED = 5;

interface Question {
  title: (runs: string) => string;
  confirm: string;
  danger?: boolean;
  body: (runs: RunBrief[]) => ReactNode;
}

const tagNames = (runs: RunBrief[]) => [...new Set(runs.flatMap(tagsOf).map(([name]) => name))];

export const QUESTIONS: Partial<Record<ActionName, Question>> = {
  tag: {
    title: (runs) => `Tag ${runs}`,
    confirm: "Add tag",
    body: (runs) => (
      <>
        <NameField label="Tag" name="tag" known={tagNames(runs)} />
        <label>
          Value (optional) <input name="value" autoComplete="off" />
        </label>
      </>
    ),
  },
  untag: {
    title: (runs) => `Remove a tag from ${runs}`,
    confirm: "Remove tag",
    danger: true,
    body: (runs) => <NameField label="Tag" name="tag" known={tagNames(runs)} />,
  },
  move: {
    title: (runs) => `Move ${runs}`,
    confirm: "Move",
    body: () => <ProjectField />,
  },
  cancel: {
    title: (runs) => `Cancel ${runs}?`,
    confirm: "Cancel runs",
    danger: true,
    body: (runs) => (
      <p>
        A cancelled run cannot be resumed, but its checkpoints stay.
        {runs.some(({ kind }) => kind === "tracked") && " A tracked run's script is not stopped."}
      </p>
    ),
  },
  trash: {
    title: (runs) => `Move ${runs} to the trash?`,
    confirm: "Move to trash",
    danger: true,
    body: () => <p>Any that are queued or training are cancelled. {TRASH_TERM}</p>,
  },
  purge: {
    title: (runs) => `Delete ${runs} for good?`,
    confirm: "Delete for good",
    danger: true,
    body: () => <p>Metrics, logs and checkpoints cannot be brought back.</p>,
  },
};

interface Props {
  question: Question;
  runs: RunBrief[];
  onConfirm: (form: FormData) => void;
  onClose: () => void;
}

export function ActionDialog({ question: { title, body, ...buttons }, runs, ...answers }: Props) {
  const names = runs.slice(0, MOST_NAMED).map(({ name }) => name.slice(0, 80));
  if (runs.length > MOST_NAMED) names.push(`and ${plural(runs.length - MOST_NAMED, "other")}`);
  return (
    <Dialog
      {...buttons}
      {...answers}
      title={title(plural(runs.length, "run"))}
      status={{ isPending: false, error: null }}
    >
      <ul className="muted">
        {names.map((name, index) => (
          <li key={index}>{name}</li>
        ))}
      </ul>
      {body(runs)}
    </Dialog>
  );
}

function NameField({ label, name, known }: { label: string; name: string; known: string[] }) {
  const list = useId();
  return (
    <>
      <label>
        {label}
        <input
          name={name}
          list={list}
          required
          pattern=".*\S.*"
          maxLength={500}
          autoComplete="off"
        />
      </label>
      <datalist id={list}>
        {known.map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </>
  );
}

function ProjectField() {
  const known = useProjects(false).map(({ value }) => value);
  return <NameField label="Project, old or new" name="project" known={known} />;
}
