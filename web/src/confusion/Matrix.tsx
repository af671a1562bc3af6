// The matrix under its total: whole if that can be read, and else as an excerpt or a picture.
import { Toggles } from "../ui/Toggles";
import { formatCount, formatShare } from "../format";
import { changeView, useAddress } from "../shell/address";
import { type Cell, sum } from "./cells";
import { MatrixPicture } from "./MatrixPicture";
import { MatrixTable, type MatrixProps } from "./MatrixTable";
import { classesOf } from "./worst";

export const MOST_CLASSES_IN_A_TABLE = 20;
const CLASSES_IN_AN_EXCERPT = 12;

interface Props extends MatrixProps {
  epoch: number;
  voxels: boolean;
  mistakes: Cell[];
}

export function Matrix({ epoch, voxels, mistakes, ...props }: Props) {
  const { classes, matrix, actual } = props.tally;
  const many = classes.length > MOST_CLASSES_IN_A_TABLE;
  const shown = many
    ? classesOf(mistakes, CLASSES_IN_AN_EXCERPT, props.chosen)
    : [...classes.keys()];
  const pictured = (useAddress().query.has("whole") && many) || !shown.length;
  const first = voxels ? 1 : 0;
  const total = sum(actual.slice(first));
  const right = sum(matrix.map((row, index) => row[index] ?? 0).slice(first));
  return (
    <section className="card padded stack">
      <div className="row toolbar spread">
        <h2>
          Epoch {epoch}: {formatCount(right)} of {formatCount(total)}{" "}
          {voxels && "foreground voxels "}right
          {total > 0 && ` (${formatShare(right / total)})`}
        </h2>
        {many && shown.length > 0 && (
          <Toggles
            label="Classes"
            options={{ worst: "Most confused", all: `All ${formatCount(classes.length)}` }}
            value={pictured ? "all" : "worst"}
            onChange={(wanted) => changeView({ whole: wanted === "all" ? 1 : null })}
          />
        )}
      </div>
      {pictured ? <MatrixPicture {...props} /> : <MatrixTable {...props} shown={shown} />}
      {pictured && <p className="muted">Rows are the true class; columns are the prediction.</p>}
      {many && !pictured && (
        <p className="muted">
          The {shown.length} classes of the worst confusions. Shares are of all{" "}
          {formatCount(classes.length)}.
        </p>
      )}
    </section>
  );
}
