// The chosen cell: its count as a share of each margin, and its pictures where there are any.
import type { Ref } from "react";
import type { Run } from "../api/types";
import { Gallery } from "../examples/Gallery";
import { type Choice, examplesAddress } from "../examples/view";
import { formatCount, plural } from "../format";
import { isSegmenter } from "../run/task";
import { type Cell, cellText, countOf, type Tally } from "./cells";

const PAGE_SIZE = 12;

interface Props {
  run: Run;
  epoch: number;
  tally: Tally;
  cell: Cell;
  ref: Ref<HTMLHeadingElement>;
}

export function OpenCell({ run, epoch, tally, cell, ref }: Props) {
  const { classes, actual, predicted } = tally;
  const [label, prediction] = [classes[cell.truth], classes[cell.guess]];
  const count = countOf(tally, cell);
  const shareOf = (whole = 0) => `${cellText(count, whole, true)}% of the ${formatCount(whole)}`;
  return (
    <section className="card padded stack open-cell" aria-label="Chosen cell">
      <div>
        <h2 ref={ref} aria-live="polite">
          {label} <span className="muted">{label === prediction && "rightly "}taken for</span>{" "}
          {prediction}
        </h2>
        <p className="muted">
          {count
            ? `${plural(count, isSegmenter(run) ? "voxel" : "example")}: ` +
              `${shareOf(actual[cell.truth])} so labelled, and ` +
              `${shareOf(predicted[cell.guess])} so predicted.`
            : `None in epoch ${epoch}. Choose another cell, or another epoch.`}
        </p>
      </div>
      {count > 0 && (
        <Pictures
          run={run}
          choice={{ split: "validation", sort: "loss", epoch, label, prediction }}
        />
      )}
    </section>
  );
}

function Pictures({ run, choice }: { run: Run; choice: Choice }) {
  if (run.kind === "tracked") {
    return <p>A tracked run sends only its counts, so there are no pictures here.</p>;
  }
  if (isSegmenter(run)) {
    return (
      <p>
        Voxels have no pictures of their own.{" "}
        <a href={`#/runs/${run.id}/cases?errors=1&epoch=${choice.epoch}`}>
          See the errors in the cases’ slices
        </a>
      </p>
    );
  }
  if (!run.spec?.watch.examples) {
    return (
      <p>
        This run has <code>watch.examples: false</code>, so it has no record of which they are.
      </p>
    );
  }
  return (
    <>
      <Gallery run={run} choice={choice} pageSize={PAGE_SIZE} />
      <a href={examplesAddress(run.id, choice)}>Open in Examples, to filter or download</a>
    </>
  );
}
