// What a job is, as a link to where it can be followed.
import type { Schemas } from "../api/types";

type Job = Pick<Schemas["QueuedJob"], "kind" | "run" | "name">;

const LEAD_IN: Record<Job["kind"], string> = {
  import: "Import of ",
  train: "",
  predict: "Prediction with ",
  evaluate: "Evaluation of ",
};

export function JobName({ job }: { job: Job }) {
  const title = LEAD_IN[job.kind] + job.name;
  const tab = job.kind === "train" ? "" : "/checkpoints";
  const href = job.run ? `#/runs/${job.run}${tab}` : `#/datasets/${job.name}`;
  return (
    <a className="clip name" href={href} title={title}>
      {title}
    </a>
  );
}
