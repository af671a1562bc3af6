// Try a checkpoint on files, and read this and earlier predictions.
import { ForWriters } from "../access/session";
import type { Checkpoint, Run } from "../api/types";
import { formatCount } from "../format";
import { JobList } from "../inferences/JobList";
import { OpenJob } from "../inferences/OpenJob";
import { isSegmenter } from "../run/task";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { Masks } from "./Masks";
import { Pictures } from "./Pictures";
import { MOST_ITEMS, type Prediction, predictionUrl, useItems, usePredictions } from "./queries";
import { forgetThumbnails } from "./thumbnails";
import { TryIt } from "./TryIt";

const ITEMS_AT_ONCE = 60;

export function Predictions({ run, checkpoint }: { run: Run; checkpoint?: Checkpoint }) {
  return (
    <Loaded query={usePredictions(run)} what="the predictions">
      {(jobs) => (
        <JobList
          noun="prediction"
          label="Predictions"
          jobs={jobs}
          title={({ filename }) => filename}
          columns={{ Results: (job) => formatCount(job.item_count - job.error_count) }}
          form=<ForWriters>{checkpoint && <TryIt run={run} checkpoint={checkpoint} />}</ForWriters>
        >
          {(job) => (
            <OpenJob
              key={job.id}
              noun="prediction"
              job={job}
              title={job.filename}
              onDeleted={() => void forgetThumbnails(job.id)}
              actions={
                job.state === "succeeded" && (
                  <a className="button" href={predictionUrl(job, "items.csv")} download>
                    Download CSV
                  </a>
                )
              }
            >
              {job.item_count > 0 && <Items run={run} prediction={job} />}
            </OpenJob>
          )}
        </JobList>
      )}
    </Loaded>
  );
}

function Items({ run, prediction }: { run: Run; prediction: Prediction }) {
  const { item_count: count, error_count: errors } = prediction;
  const asked = Math.floor(Number(useAddress().query.get("shown")));
  const limit = Math.min(count, MOST_ITEMS, asked > 0 ? asked : ITEMS_AT_ONCE);
  const View = isSegmenter(run) ? Masks : Pictures;
  return (
    <Loaded query={useItems(prediction, limit)} what="the results">
      {({ items }) => (
        <>
          {errors > 0 && errors < count && (
            <p className="notice warning">
              {formatCount(errors)} of {formatCount(count)} could not be used. Each says why
              {items.length < count && ", here or in the CSV"}.
            </p>
          )}
          <View prediction={prediction} items={items} />
          {limit < count && (
            <div className="row">
              <span className="muted">
                The first {formatCount(items.length)} of {formatCount(count)}. The CSV has them all.
              </span>
              {limit < MOST_ITEMS && (
                <button onClick={() => changeView({ shown: 2 * limit })}>Show more</button>
              )}
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
