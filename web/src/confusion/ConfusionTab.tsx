// The confusion matrix of any epoch, with its worst cells, one cell's pictures, and class scores.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { api, runUrl, unwrap } from "../api/client";
import type { Confusion, Run } from "../api/types";
import { Toggles } from "../ui/Toggles";
import { EpochChooser, WithEpochs, type Epochs } from "../run/epochs";
import { isSegmenter } from "../run/task";
import { changeView, useAddress } from "../shell/address";
import "../styles/confusion.css";
import { Loaded } from "../ui/states";
import { type Cell, type Norm, NORMS } from "./cells";
import { useChosenCell } from "./choice";
import { ClassScores } from "./ClassScores";
import { Matrix } from "./Matrix";
import { Mistakes } from "./Mistakes";
import { OpenCell } from "./OpenCell";

export function ConfusionTab({ run }: { run: Run }) {
  return (
    <WithEpochs run={run} what="confusion matrix">
      {(epochs) => <ByEpoch run={run} epochs={epochs} />}
    </WithEpochs>
  );
}

function ByEpoch({ run, epochs }: { run: Run; epochs: Epochs }) {
  const { epoch } = epochs;
  const asked = useAddress().query.get("norm");
  // The background has nearly all the voxels, so their counts say little.
  const usual = isSegmenter(run) ? "truth" : "counts";
  const norm = (Object.keys(NORMS) as Norm[]).find((key) => key === asked) ?? usual;
  const confusion = useQuery({
    queryKey: ["run", run.id, "confusion", epoch],
    queryFn: ({ signal }) =>
      unwrap(
        api.GET("/api/v1/runs/{id}/confusion", {
          params: { path: { id: run.id }, query: { epoch } },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <div className="row toolbar">
        <EpochChooser run={run} epochs={epochs} />
        <Toggles
          label="Cells show"
          options={NORMS}
          value={norm}
          onChange={(wanted) => changeView({ norm: wanted === usual ? null : wanted })}
        />
        {run.kind === "queued" && (
          <a className="button pushed" href={runUrl(run.id, "epochs.csv")} download>
            Download epochs.csv
          </a>
        )}
      </div>
      <Loaded query={confusion} what="the confusion matrix">
        {(data) => <Scores run={run} confusion={data} norm={norm} />}
      </Loaded>
    </>
  );
}

function Scores({ run, confusion, norm }: { run: Run; confusion: Confusion; norm: Norm }) {
  const { epoch } = confusion;
  const opened = useRef<HTMLHeadingElement>(null);
  const { search, ...choice } = useChosenCell(confusion, norm, ["label", "prediction"]);
  const { tally, chosen } = choice;
  const onChoose = (cell: Cell) => {
    choice.onChoose(cell);
    opened.current?.scrollIntoView({ block: "nearest" });
  };
  const [shared, voxels] = [{ ...choice, onChoose }, isSegmenter(run)];
  return (
    <div className="confusion">
      <Matrix {...shared} epoch={epoch} voxels={voxels} />
      <div className="stack confusion-side">
        <Mistakes {...shared} {...search} />
        {chosen && <OpenCell ref={opened} run={run} epoch={epoch} tally={tally} cell={chosen} />}
      </div>
      <ClassScores scores={confusion.per_class} tally={tally} voxels={voxels} {...search} />
    </div>
  );
}
