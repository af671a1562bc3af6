// Choose one of a run's scored epochs. By default it is the latest, and follows the run.
import type { ReactNode } from "react";
import type { Checkpoint, Run } from "../api/types";
import { useCheckpoints } from "../checkpoints/queries";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { NotYet } from "./NotYet";

export interface Epochs {
  epoch: number;
  latest: number;
  checkpoints: Checkpoint[];
  show: (epoch: number) => void;
}

interface Props {
  run: Run;
  what: string;
  children: (epochs: Epochs) => ReactNode;
}

export function WithEpochs({ run, what, children }: Props) {
  const asked = Math.trunc(Number(useAddress().query.get("epoch")));
  return (
    <Loaded query={useCheckpoints(run.id)} what="the epochs">
      {(checkpoints) => {
        // The latest scored checkpoint is always kept, and arrives with its epoch's scores.
        const latest = checkpoints.findLast(({ kind }) => kind === "scored")?.epoch;
        if (!latest) return <NotYet run={run} what={what} when="when the first epoch ends" />;
        const epoch = asked >= 1 ? Math.min(asked, latest) : latest;
        const show = (wanted: number) => changeView({ epoch: wanted === latest ? null : wanted });
        return children({ epoch, latest, checkpoints, show });
      }}
    </Loaded>
  );
}

export function EpochChooser({ run: { best }, epochs }: { run: Run; epochs: Epochs }) {
  const { epoch, latest, show } = epochs;
  return (
    <>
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
    </>
  );
}
