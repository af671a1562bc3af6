// An evaluation's confusion matrix, its worst cells or cases, and each class's scores.
import type { Confusion } from "../api/types";
import { useChosenCell } from "../confusion/choice";
import { ClassScores } from "../confusion/ClassScores";
import { Matrix } from "../confusion/Matrix";
import { Mistakes } from "../confusion/Mistakes";
import type { Evaluation } from "./queries";
import { WorstCases, WorstPictures } from "./Worst";

interface Props {
  evaluation: Evaluation;
  confusion: Confusion;
  voxels: boolean;
}

export function Scores({ evaluation, confusion, voxels }: Props) {
  const { epoch, per_class } = confusion;
  const norm = voxels ? "truth" : "counts";
  // Not `prediction`, which on this tab names a job.
  const { search, ...shared } = useChosenCell(confusion, norm, ["truth", "guess"]);
  const { tally, chosen } = shared;
  return (
    <>
      {voxels && (
        <small className="muted">The matrix is in per cent of each true class’s voxels.</small>
      )}
      <div className="confusion">
        <Matrix {...shared} epoch={epoch} voxels={voxels} />
        <div className="stack confusion-side">
          <Mistakes {...shared} {...search} />
          {voxels && <WorstCases evaluation={evaluation} />}
          {!voxels && chosen && (
            <WorstPictures evaluation={evaluation} tally={tally} cell={chosen} />
          )}
        </div>
        <ClassScores scores={per_class} tally={tally} voxels={voxels} {...search} />
      </div>
    </>
  );
}
