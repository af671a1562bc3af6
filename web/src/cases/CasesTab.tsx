// A segmenter's validation cases at any epoch, worst first, beside the slices of one.
import type { Run } from "../api/types";
import { EpochChooser, WithEpochs, type Epochs } from "../run/epochs";
import { useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { CaseTable } from "./CaseTable";
import { useCases, useDataset } from "./queries";
import { Viewer } from "./Viewer";

export function CasesTab({ run }: { run: Run }) {
  return (
    <WithEpochs run={run} what="scored cases">
      {(epochs) => <ByEpoch run={run} epochs={epochs} />}
    </WithEpochs>
  );
}

function ByEpoch({ run, epochs }: { run: Run; epochs: Epochs }) {
  const asked = useAddress().query.get("case");
  const [scores, dataset] = [useCases(run.id, epochs.epoch), useDataset(run)];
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
      </div>
      <Loaded query={scores} what="the cases">
        {({ epoch, cases }) => {
          const shown = cases.find(({ index }) => String(index) === asked) ?? cases[0];
          if (!shown) return null;
          const hasMasks = withMasks.includes(epoch);
          const remedy = <p>Slices need the run’s data set. The scores do not.</p>;
          return (
            <div className="cases">
              <Loaded query={dataset} what="the scans" remedy={remedy}>
                {(data) => <Viewer id={run.id} dataset={data} {...{ epoch, shown, hasMasks }} />}
              </Loaded>
              <CaseTable cases={cases} shown={shown} />
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
