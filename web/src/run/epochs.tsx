// Choose one of a run's scored epochs. By default it is the latest, and follows the run.
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { allPages, api, unwrap } from "../api/client";
import type { Checkpoint, Run } from "../api/types";
import { useCheckpoints } from "../checkpoints/queries";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { NotYet } from "./NotYet";
import { useReportedEpochs } from "./reported";

export interface Epochs {
  epoch: number;
  /** In order. A run need not validate after each epoch. */
  scored: number[];
  checkpoints: Checkpoint[];
  show: (epoch: number) => void;
}

interface Props {
  run: Run;
  what: string;
  children: (epochs: Epochs) => ReactNode;
}

const useScoredEpochs = (id: string) =>
  useQuery({
    queryKey: ["run", id, "checkpoints", "epochs"],
    queryFn: () =>
      allPages((query) =>
        unwrap(api.GET("/api/v1/runs/{id}/epochs", { params: { path: { id }, query } })),
      ),
  });

function chosen(asked: string | null, scored: number[], checkpoints: Checkpoint[]): Epochs {
  const [least, latest] = [Math.trunc(Number(asked)), scored.at(-1) ?? 0];
  const epoch = (least >= 1 && scored.find((one) => one >= least)) || latest;
  const show = (wanted: number) => changeView({ epoch: wanted === latest ? null : wanted });
  return { epoch, scored, checkpoints, show };
}

export const WithEpochs = (props: Props) =>
  props.run.kind === "tracked" ? <WithReported {...props} /> : <WithValidated {...props} />;

function WithReported({ run, children }: Props) {
  const asked = useAddress().query.get("epoch");
  return (
    <Loaded query={useReportedEpochs(run)} what="the epochs">
      {(scored) => children(chosen(asked, scored, []))}
    </Loaded>
  );
}

function WithValidated({ run, what, children }: Props) {
  const asked = useAddress().query.get("epoch");
  const rows = useScoredEpochs(run.id);
  return (
    <Loaded query={useCheckpoints(run.id)} what="the epochs">
      {(checkpoints) => {
        // The latest scored checkpoint is always kept, and arrives with its epoch's scores.
        const latest = checkpoints.findLast(({ kind }) => kind === "scored")?.epoch;
        if (!latest) return <NotYet run={run} what={what} when="after the first validation" />;
        return (
          <Loaded query={rows} what="the epochs">
            {(all) => {
              const scored = [...all.flatMap(({ epoch }) => (epoch < latest ? epoch : [])), latest];
              return children(chosen(asked, scored, checkpoints));
            }}
          </Loaded>
        );
      }}
    </Loaded>
  );
}

export function EpochChooser({ run: { best }, epochs }: { run: Run; epochs: Epochs }) {
  const { epoch, scored, show } = epochs;
  return (
    <>
      <label>
        Epoch
        <input
          type="range"
          className="long"
          min={1}
          max={scored.length}
          value={scored.indexOf(epoch) + 1}
          aria-valuetext={String(epoch)}
          onChange={({ target }) => show(scored[target.valueAsNumber - 1] ?? epoch)}
        />
      </label>
      <span className="epoch">
        {epoch} of {scored.at(-1)}
      </span>
      {best && <button onClick={() => show(best.epoch)}>Best epoch ({best.epoch})</button>}
    </>
  );
}
