// What a job is, as a link to where it can be followed.
import type { Schemas } from "../api/types";
import { pageAt } from "../datasets/versions";

type Job = Pick<Schemas["QueuedJob"], "kind" | "id" | "run" | "name">;

const LEAD_IN: Record<Job["kind"], string> = {
  import: "Import of ",
  train: "",
  predict: "Prediction with ",
  evaluate: "Evaluation of ",
};

export function pageOfJob({ kind, id, run, name }: Job) {
  if (!run) return pageAt(name);
  if (!id) return `#/runs/${run}`;
  const opened = kind === "evaluate" ? `use=evaluate&evaluation=${id}` : `prediction=${id}`;
  return `#/runs/${run}/checkpoints?${opened}`;
}

export function JobName({ job }: { job: Job }) {
  const title = LEAD_IN[job.kind] + job.name;
  return (
    <a className="clip name" href={pageOfJob(job)} title={title}>
      {title}
    </a>
  );
}
