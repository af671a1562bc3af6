// The confusion matrix of any epoch, with each class's scores.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, runUrl, unwrap } from "../api/client";
import type { Confusion, Run } from "../api/types";
import { useCheckpoints } from "../checkpoints/queries";
import { formatCount, formatShare } from "../format";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { sum } from "./cells";
import { ClassScores, Mistakes } from "./ClassScores";
import { MatrixPicture } from "./MatrixPicture";
import { MatrixTable } from "./MatrixTable";

const MOST_CLASSES_IN_A_TABLE = 30;

export function ConfusionTab({ run }: { run: Run }) {
  return (
    <Loaded query={useCheckpoints(run.id)} what="the epochs">
      {(checkpoints) => {
        // The latest scored checkpoint is always kept, and arrives with its epoch's matrix.
        const latest = checkpoints.findLast(({ kind }) => kind === "scored");
        if (latest) return <ByEpoch run={run} latest={latest.epoch} />;
        return <NotYet run={run} what="confusion matrix" when="when the first epoch ends" />;
      }}
    </Loaded>
  );
}

function ByEpoch({ run, latest }: { run: Run; latest: number }) {
  const { query } = useAddress();
  const asked = Math.trunc(Number(query.get("epoch")));
  const epoch = asked >= 1 ? Math.min(asked, latest) : latest;
  const shares = query.has("shares");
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
  const show = (wanted: number) => changeView({ epoch: wanted === latest ? null : wanted });
  const { best } = run;
  return (
    <>
      <div className="row toolbar">
        <label>
          Epoch
          <input
            type="range"
            className="long"
            min={1}
            max={latest}
            value={epoch}
            onChange={({ target }) => show(target.valueAsNumber)}
          />
        </label>
        <span className="epoch">
          {epoch} of {latest}
        </span>
        {best && <button onClick={() => show(best.epoch)}>Best epoch ({best.epoch})</button>}
        {(confusion.data?.classes.length ?? 0) <= MOST_CLASSES_IN_A_TABLE && (
          <label>
            <input
              type="checkbox"
              checked={shares}
              onChange={() => changeView({ shares: shares ? null : 1 })}
            />
            Per cent of each true class
          </label>
        )}
        <a className="button pushed" href={runUrl(run.id, "epochs.csv")} download>
          Download epochs.csv
        </a>
      </div>
      <Loaded query={confusion} what="the confusion matrix">
        {(data) => <Scores confusion={data} shares={shares} />}
      </Loaded>
    </>
  );
}

function Scores({ confusion, shares }: { confusion: Confusion; shares: boolean }) {
  const { matrix, classes, epoch } = confusion;
  const total = sum(matrix.map(sum));
  const right = sum(matrix.map((row, index) => row[index] ?? 0));
  return (
    <div className="halves">
      <section className="card padded stack">
        <h2>
          Epoch {epoch}: {formatCount(right)} of {formatCount(total)} right (
          {formatShare(right / total)})
        </h2>
        {classes.length > MOST_CLASSES_IN_A_TABLE ? (
          <MatrixPicture confusion={confusion} />
        ) : (
          <MatrixTable confusion={confusion} shares={shares} />
        )}
        <p className="muted">Rows are the true class; columns are the prediction.</p>
      </section>
      <div className="stack">
        <ClassScores confusion={confusion} />
        <Mistakes confusion={confusion} />
      </div>
    </div>
  );
}
