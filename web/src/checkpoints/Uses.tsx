// Put a checkpoint to work: try it on files, or score it on a data set.
import type { Checkpoint, Run } from "../api/types";
import { Evaluations } from "../evaluations/Evaluations";
import { Toggles } from "../ui/Toggles";
import { Predictions } from "../predictions/Predictions";
import { changeView, useAddress } from "../shell/address";
import "../styles/checkpoints.css";

const USES = { predict: "Try it on files", evaluate: "Evaluate on a data set" };

/** `checkpoints` are newest first. */
export function Uses({ run, checkpoints }: { run: Run; checkpoints: Checkpoint[] }) {
  const { query } = useAddress();
  const use = query.get("use") === "evaluate" ? "evaluate" : "predict";
  const scored = run.deleted_at ? [] : checkpoints.filter(({ kind }) => kind === "scored");
  const asked = scored.find(({ id }) => id === query.get("checkpoint"));
  const checkpoint = asked ?? scored.find(({ best }) => best) ?? scored[0];
  const View = use === "evaluate" ? Evaluations : Predictions;
  return (
    <section className="stack uses" aria-label="Use a checkpoint">
      <div className="row toolbar">
        <h2>Use a checkpoint</h2>
        {checkpoint && (
          <select
            aria-label="Checkpoint to use"
            value={checkpoint.id}
            onChange={({ target }) => changeView({ checkpoint: target.value })}
          >
            {scored.map(({ id, epoch, best }) => (
              <option key={id} value={id}>
                Epoch {epoch}
                {best && " (best)"}
              </option>
            ))}
          </select>
        )}
        <Toggles
          label="Use"
          options={USES}
          value={use}
          onChange={(wanted) => changeView({ use: wanted === "predict" ? null : wanted })}
        />
      </div>
      {!checkpoint ? (
        <p className="notice">
          {run.deleted_at
            ? "Restore the run to use its checkpoints."
            : "This needs a scored checkpoint, and the run has none. Each validation makes one."}
        </p>
      ) : (
        query.has("checkpoint") &&
        !asked && (
          <p className="notice warning">
            The chosen checkpoint is no longer kept, so epoch {checkpoint.epoch} stands in. Pin one
            to keep it.
          </p>
        )
      )}
      <View run={run} checkpoint={checkpoint} />
    </section>
  );
}
