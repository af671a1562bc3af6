// An evaluation's confusion matrix, its worst cells or cases, and each class's scores.
import { useMemo } from "react";
import type { Confusion } from "../api/types";
import { type Cell, tallied } from "../confusion/cells";
import { ClassScores } from "../confusion/ClassScores";
import { Matrix } from "../confusion/Matrix";
import { Mistakes } from "../confusion/Mistakes";
import { classesNamed, worstMistakes } from "../confusion/worst";
import { changeView, useAddress } from "../shell/address";
import type { Evaluation } from "./queries";
import { WorstCases, WorstPictures } from "./Worst";

interface Props {
  evaluation: Evaluation;
  confusion: Confusion;
  voxels: boolean;
}

export function Scores({ evaluation, confusion, voxels }: Props) {
  const { classes, epoch, per_class } = confusion;
  const { query } = useAddress();
  const sought = query.get("class") ?? "";
  const tally = useMemo(() => tallied(confusion, voxels ? "truth" : "counts"), [confusion, voxels]);
  const mistakes = useMemo(
    () => worstMistakes(tally, classesNamed(tally.classes, sought)),
    [tally, sought],
  );
  // Not `prediction`, which on this tab names a job.
  const placeOf = (key: string) => classes.findIndex((name) => name === query.get(key));
  const [truth, guess] = [placeOf("truth"), placeOf("guess")];
  const chosen = truth >= 0 && guess >= 0 ? { truth, guess } : mistakes[0];
  const onChoose = (cell: Cell) =>
    changeView({ truth: classes[cell.truth] ?? null, guess: classes[cell.guess] ?? null });
  const shared = { tally, mistakes, chosen, onChoose };
  return (
    <>
      {voxels && (
        <small className="muted">The matrix is in per cent of each true class’s voxels.</small>
      )}
      <div className="confusion">
        <Matrix {...shared} epoch={epoch} voxels={voxels} />
        <div className="stack confusion-side">
          <Mistakes {...shared} sought={sought} />
          {voxels && <WorstCases evaluation={evaluation} />}
          {!voxels && chosen && (
            <WorstPictures evaluation={evaluation} tally={tally} cell={chosen} />
          )}
        </div>
        <ClassScores scores={per_class} tally={tally} voxels={voxels} sought={sought} />
      </div>
    </>
  );
}
