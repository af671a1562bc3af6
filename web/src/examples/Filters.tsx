// The controls that choose which examples are listed, and the exports of that choice.
import { useState } from "react";
import { runUrl } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { EpochChooser } from "../run/epochs";
import { changeView } from "../shell/address";
import { Toggles } from "../ui/Toggles";
import { asQuery, type Choice, SPLITS } from "./view";

const SORTS = { loss: "Hardest", suspicion: "Suspect labels" };

interface Props {
  run: Run;
  record: Schemas["ClassLosses"];
  choice: Choice;
}

export function Filters({ run, record: { classes, epochs: scored }, choice }: Props) {
  const { split, epoch, sort, wrong } = choice;
  const show = (wanted: number) => changeView({ epoch: wanted === scored.at(-1) ? null : wanted });
  return (
    <div className="row toolbar">
      <Toggles
        label="Order"
        options={SORTS}
        value={sort}
        onChange={(wanted) => changeView({ sort: wanted === "loss" ? null : wanted })}
      />
      <Toggles
        label="Split"
        options={SPLITS}
        value={split}
        onChange={(wanted) => changeView({ split: wanted })}
      />
      {scored.length > 0 && (
        <>
          <EpochChooser run={run} epochs={{ epoch, scored, checkpoints: [], show }} />
          <ClassFilter name="label" title="Label" classes={classes} choice={choice} />
          <ClassFilter name="prediction" title="Prediction" classes={classes} choice={choice} />
          <label>
            <input
              type="checkbox"
              checked={Boolean(wrong)}
              onChange={() => changeView({ wrong: wrong ? null : 1 })}
            />
            Wrong only
          </label>
        </>
      )}
    </div>
  );
}

function ClassFilter(props: {
  name: "label" | "prediction";
  title: string;
  classes: string[];
  choice: Choice;
}) {
  const { name, title, classes, choice } = props;
  return (
    <select
      aria-label={title}
      className="class-filter"
      value={choice[name] ?? ""}
      onChange={({ target }) => changeView({ [name]: target.value })}
    >
      <option value="">Any {name}</option>
      {classes.map((one) => (
        <option key={one} value={one}>
          {one}
        </option>
      ))}
    </select>
  );
}

export function Exports({ id, choice }: { id: string; choice: Choice }) {
  const [everyEpoch, setEveryEpoch] = useState(false);
  const epoch = everyEpoch ? "all" : choice.epoch;
  return (
    <span className="row" role="group" aria-label="Download">
      <a
        className="button"
        title="This list, whole"
        href={runUrl(id, `examples.csv?${asQuery({ ...choice, epoch })}`)}
        download
      >
        Download CSV
      </a>
      <a
        className="button"
        title="The whole split, whatever the filters"
        href={runUrl(id, `examples.h5?${asQuery({ split: choice.split, epoch })}`)}
        download
      >
        Download HDF5
      </a>
      <label>
        <input type="checkbox" checked={everyEpoch} onChange={() => setEveryEpoch(!everyEpoch)} />
        of every epoch
      </label>
    </span>
  );
}
