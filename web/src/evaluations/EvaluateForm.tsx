// Choose a data set and a split, and queue an evaluation.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, onceEach, unwrap } from "../api/client";
import type { Checkpoint, Dataset, Run, Schemas } from "../api/types";
import { useDatasets } from "../datasets/queries";
import { addressOf, findVersion, splitsOf } from "../datasets/versions";
import { formatCount } from "../format";
import { openNewJob } from "../inferences/jobs";
import { isSegmenter } from "../run/task";
import { changeView, useAddress } from "../shell/address";
import { Failure, Loaded } from "../ui/states";

interface Props {
  run: Run;
  checkpoint: Checkpoint;
}

export function EvaluateForm(props: Props) {
  const kind = isSegmenter(props.run) ? "volumes" : "images";
  return (
    <Loaded query={useDatasets()} what="the data sets">
      {(all) => (
        <Form
          {...props}
          datasets={all.filter((one) => one.state === "ready" && one.kind === kind)}
        />
      )}
    </Loaded>
  );
}

function Form({ run, checkpoint, datasets }: Props & { datasets: Dataset[] }) {
  const { query } = useAddress();
  const [headersFor, setHeadersFor] = useState(onceEach);
  const evaluate = useMutation({
    mutationFn: (body: Schemas["NewEvaluation"]) =>
      unwrap(
        api.POST("/api/v1/runs/{id}/checkpoints/{checkpoint}/evaluations", {
          params: { path: { id: run.id, checkpoint: checkpoint.id } },
          body,
          headers: headersFor(body),
        }),
      ),
    // Asking again on purpose makes another.
    onSuccess: () => setHeadersFor(onceEach),
  });
  const own = findVersion(datasets, run.dataset ?? "");
  const dataset = findVersion(datasets, query.get("dataset") ?? "") ?? own ?? datasets[0];
  if (!dataset) {
    return (
      <p className="notice">
        No data set suits this model. <a href="#/datasets">Add one</a> with the same classes.
      </p>
    );
  }
  const splits = splitsOf(dataset);
  const split = splits.find((one) => one === query.get("split")) ?? splits.at(-1);
  const change = (changes: Record<string, string | null>) => {
    evaluate.reset();
    changeView(changes);
  };
  return (
    <form
      className="card padded stack"
      onSubmit={(event) => {
        event.preventDefault();
        const body = { dataset: addressOf(dataset), split };
        evaluate.mutate(body, { onSuccess: (made) => openNewJob("evaluation", made) });
      }}
    >
      <div className="row toolbar">
        <label>
          Data set
          <select
            value={addressOf(dataset)}
            onChange={({ target }) => change({ dataset: target.value, split: null })}
          >
            {datasets.map(addressOf).map((address) => (
              <option key={address} value={address}>
                {address}
              </option>
            ))}
          </select>
        </label>
        <label>
          Split
          <select value={split} onChange={({ target }) => change({ split: target.value })}>
            {splits.map((one) => (
              <option key={one} value={one}>
                {one} ({formatCount(dataset.splits[one] ?? 0)})
              </option>
            ))}
          </select>
        </label>
        <button className="primary" disabled={evaluate.isPending}>
          Evaluate epoch {checkpoint.epoch}
        </button>
      </div>
      <p className="muted">
        {dataset !== own || split === "test" ? (
          "Classes are matched by name. It waits in the queue like a run."
        ) : (
          <>
            This split {split === "train" ? "trained the model" : "chose the best checkpoint"}, so
            its scores flatter it.{" "}
            {splits.includes("test") ? (
              "The test split gives fair ones."
            ) : (
              <>
                For fair ones, <a href="#/datasets">add a data set</a> that the run has not seen.
              </>
            )}
          </>
        )}
      </p>
      <Failure error={evaluate.error} />
    </form>
  );
}
