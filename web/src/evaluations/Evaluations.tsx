// Score a checkpoint on a data set's split, and read this and earlier evaluations.
import { ForWriters } from "../access/session";
import type { Checkpoint, Run } from "../api/types";
import { formatCount, formatValue } from "../format";
import { JobList } from "../inferences/JobList";
import { OpenJob } from "../inferences/OpenJob";
import { isSegmenter } from "../run/task";
import { Sentence } from "../ui/Sentence";
import { Loaded } from "../ui/states";
import { EvaluateForm } from "./EvaluateForm";
import { type Evaluation, useConfusion, useEvaluations } from "./queries";
import { Scores } from "./Scores";

const titleOf = ({ dataset, split }: Evaluation) => `${dataset}, ${split}`;

export function Evaluations({ run, checkpoint }: { run: Run; checkpoint?: Checkpoint }) {
  const headline = isSegmenter(run) ? "macro_dice" : "accuracy";
  return (
    <Loaded query={useEvaluations(run)} what="the evaluations">
      {(jobs) => (
        <JobList
          noun="evaluation"
          label="Evaluations"
          jobs={jobs}
          title={titleOf}
          columns={{ [headline]: ({ metrics }) => formatValue(metrics[headline]) }}
          form=<ForWriters>
            {checkpoint && <EvaluateForm run={run} checkpoint={checkpoint} />}
          </ForWriters>
        >
          {(job) => (
            <OpenJob key={job.id} noun="evaluation" job={job} title={titleOf(job)}>
              {job.warnings.map((text) => (
                <p key={text} className="notice warning">
                  <Sentence text={text} />
                </p>
              ))}
              {job.state === "succeeded" && <Results evaluation={job} voxels={isSegmenter(run)} />}
            </OpenJob>
          )}
        </JobList>
      )}
    </Loaded>
  );
}

function Results({ evaluation, voxels }: { evaluation: Evaluation; voxels: boolean }) {
  return (
    <>
      <dl className="card padded facts" aria-label="Scores">
        <div>
          <dt>{voxels ? "Cases" : "Examples"}</dt>
          <dd>{formatCount(evaluation.example_count)}</dd>
        </div>
        {Object.entries(evaluation.metrics).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd className="strong">{formatValue(value)}</dd>
          </div>
        ))}
      </dl>
      <Loaded query={useConfusion(evaluation)} what="the confusion matrix">
        {(confusion) => <Scores evaluation={evaluation} confusion={confusion} voxels={voxels} />}
      </Loaded>
    </>
  );
}
