// The confusion matrix of any epoch, with each class's scores.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, runUrl, unwrap } from "../api/client";
import type { Confusion, Run } from "../api/types";
import { formatCount, formatShare } from "../format";
import { EpochChooser, WithEpochs, type Epochs } from "../run/epochs";
import { isSegmenter } from "../run/task";
import { changeView, useAddress } from "../shell/address";
import "../styles/confusion.css";
import { Loaded } from "../ui/states";
import { sum } from "./cells";
import { ClassScores, Mistakes } from "./ClassScores";
import { MatrixPicture } from "./MatrixPicture";
import { MatrixTable } from "./MatrixTable";

const MOST_CLASSES_IN_A_TABLE = 30;

export function ConfusionTab({ run }: { run: Run }) {
  return (
    <WithEpochs run={run} what="confusion matrix">
      {(epochs) => <ByEpoch run={run} epochs={epochs} />}
    </WithEpochs>
  );
}

function ByEpoch({ run, epochs }: { run: Run; epochs: Epochs }) {
  const { epoch } = epochs;
  const asked = useAddress().query.get("shares");
  // The background has nearly all the voxels, so their counts say little.
  const voxels = isSegmenter(run);
  const shares = asked === null ? voxels : asked !== "0";
  const confusion = useQuery({
    queryKey: ["run", run.id, "confusion", epoch],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/runs/{id}/confusion", {
          params: { path: { id: run.id }, query: { epoch } },
        }),
      ),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <div className="row toolbar">
        <EpochChooser run={run} epochs={epochs} />
        {(confusion.data?.classes.length ?? 0) <= MOST_CLASSES_IN_A_TABLE && (
          <label>
            <input
              type="checkbox"
              checked={shares}
              onChange={() => changeView({ shares: shares === voxels ? Number(!shares) : null })}
            />
            Per cent of each true class
          </label>
        )}
        {run.kind === "queued" && (
          <a className="button pushed" href={runUrl(run.id, "epochs.csv")} download>
            Download epochs.csv
          </a>
        )}
      </div>
      <Loaded query={confusion} what="the confusion matrix">
        {(data) => <Scores confusion={data} shares={shares} voxels={voxels} />}
      </Loaded>
    </>
  );
}

function Scores(props: { confusion: Confusion; shares: boolean; voxels: boolean }) {
  const { confusion, shares, voxels } = props;
  const { matrix, classes, epoch } = confusion;
  const first = voxels ? 1 : 0;
  const total = sum(matrix.map(sum).slice(first));
  const right = sum(matrix.map((row, index) => row[index] ?? 0).slice(first));
  return (
    <div className="halves">
      <section className="card padded stack">
        <h2>
          Epoch {epoch}: {formatCount(right)} of {formatCount(total)}{" "}
          {voxels && "foreground voxels "}right
          {total > 0 && ` (${formatShare(right / total)})`}
        </h2>
        {classes.length > MOST_CLASSES_IN_A_TABLE ? (
          <MatrixPicture confusion={confusion} />
        ) : (
          <MatrixTable confusion={confusion} shares={shares} />
        )}
        <p className="muted">
          Rows are the true class; columns are the prediction.
          {voxels &&
            " F1 is the Dice of all cases’ voxels together, in which large cases weigh more."}
        </p>
      </section>
      <div className="stack">
        <ClassScores confusion={confusion} voxels={voxels} />
        <Mistakes confusion={confusion} />
      </div>
    </div>
  );
}
