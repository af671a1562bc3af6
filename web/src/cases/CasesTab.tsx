// A segmenter's validation cases at any epoch, worst first, beside the slices of one.
import { useMemo } from "react";
import { runUrl } from "../api/client";
import type { Run, ScoredCase } from "../api/types";
import { EpochChooser, WithEpochs, type Epochs } from "../run/epochs";
import { useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { CaseTable } from "./CaseTable";
import { useCases, useDataset } from "./queries";
import { worstFirst } from "./view";
import { Viewer } from "./Viewer";

export function CasesTab({ run }: { run: Run }) {
  return (
    <WithEpochs run={run} what="scored cases">
      {(epochs) => <ByEpoch run={run} epochs={epochs} />}
    </WithEpochs>
  );
}

function ByEpoch({ run, epochs }: { run: Run; epochs: Epochs }) {
  const scores = useCases(run.id, epochs.epoch);
  const withMasks = [...new Set(epochs.checkpoints.flatMap((c) => (c.has_masks ? c.epoch : [])))];
  return (
    <>
      <div className="row toolbar">
        <EpochChooser run={run} epochs={epochs} />
        {!withMasks.includes(epochs.epoch) && (
          <span className="row">
            <span className="muted">Its predictions were pruned. These epochs have theirs:</span>
            {withMasks.map((epoch) => (
              <button key={epoch} onClick={() => epochs.show(epoch)}>
                {epoch}
              </button>
            ))}
          </span>
        )}
        <a
          className="button pushed"
          href={runUrl(run.id, `examples.csv?sort=dice&epoch=${epochs.epoch}`)}
          download
        >
          Download CSV
        </a>
      </div>
      <Loaded query={scores} what="the cases">
        {(data) => <Cases run={run} {...data} hasMasks={withMasks.includes(data.epoch)} />}
      </Loaded>
    </>
  );
}

function Cases(props: { run: Run; epoch: number; cases: ScoredCase[]; hasMasks: boolean }) {
  const { run, epoch, hasMasks } = props;
  const { query } = useAddress();
  const dataset = useDataset(run);
  const column = query.get("worst");
  const cases = useMemo(() => worstFirst(props.cases, column), [props.cases, column]);
  const shown = cases.find(({ index }) => String(index) === query.get("case")) ?? cases[0];
  if (!shown) return null;
  const remedy = <p>Slices need the run’s data set. The scores do not.</p>;
  return (
    <div className="cases">
      <Loaded query={dataset} what="the scans" remedy={remedy}>
        {(data) => <Viewer id={run.id} dataset={data} {...{ epoch, cases, shown, hasMasks }} />}
      </Loaded>
      <CaseTable cases={cases} shown={shown} column={column} />
    </div>
  );
}
