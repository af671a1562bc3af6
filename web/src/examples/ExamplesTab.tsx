// A classifier's hardest and most suspect examples in any epoch, beside its loss by class.
import type { Run, Schemas } from "../api/types";
import { plural } from "../format";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { Empty, Loaded } from "../ui/states";
import { ClassLosses } from "./ClassLosses";
import { ExampleDialog } from "./ExampleDialog";
import { Exports, Filters } from "./Filters";
import { Gallery } from "./Gallery";
import { useClassLosses } from "./queries";
import { askedChoice, askedExample, askedSplit, type Choice, SPLITS } from "./view";

const PAGE_SIZE = 48;

const ORDERS = {
  loss: "The highest loss first.",
  suspicion: "The lowest mean margin first, where wrong labels gather.",
};

export function ExamplesTab({ run }: { run: Run }) {
  if (run.spec?.watch.examples) return <Recorded run={run} />;
  return (
    <>
      <Empty title="This run does not record its examples">
        <p>
          Its spec has <code>watch.examples: false</code>.{" "}
          <a href={`#/new?from=${run.id}`}>Clone it</a> with that set to true.
        </p>
      </Empty>
      <LoneExample run={run} />
    </>
  );
}

function Recorded({ run }: { run: Run }) {
  const split = askedSplit(useAddress().query);
  return (
    <Loaded query={useClassLosses(run, split)} what="the examples">
      {(record) => <OfSplit run={run} record={record} />}
    </Loaded>
  );
}

function OfSplit({ run, record }: { run: Run; record: Schemas["ClassLosses"] }) {
  const choice = askedChoice(useAddress().query, record);
  const when = `after the first ${record.split === "train" ? "epoch" : "validation"}`;
  return (
    <>
      <Filters run={run} record={record} choice={choice} />
      {record.epochs.length ? (
        <div className="examples">
          <ClassLosses record={record} choice={choice} />
          <div className="stack">
            <Gallery run={run} choice={choice} pageSize={PAGE_SIZE}>
              {(count, shown) => <Summary id={run.id} count={count} choice={shown} />}
            </Gallery>
          </div>
        </div>
      ) : (
        <>
          <NotYet run={run} what={`${SPLITS[record.split].toLowerCase()} examples`} when={when} />
          <LoneExample run={run} />
        </>
      )}
    </>
  );
}

function Summary({ id, count, choice }: { id: string; count: number; choice: Choice }) {
  if (!count) {
    return (
      <Empty title={`No such examples in epoch ${choice.epoch}`}>
        <button onClick={() => changeView({ label: null, prediction: null, wrong: null })}>
          Clear the filters
        </button>
      </Empty>
    );
  }
  return (
    <div className="row toolbar examples-summary">
      <div>
        <h2>
          {plural(count, `${SPLITS[choice.split].toLowerCase()} example`)} in epoch {choice.epoch}
        </h2>
        <p className="muted">
          {ORDERS[choice.sort]} Each curve is the picture’s loss over the epochs.
        </p>
      </div>
      <Exports id={id} choice={choice} />
    </div>
  );
}

/** A finding links to its examples even when the run has no record of them. */
function LoneExample({ run }: { run: Run }) {
  const index = askedExample(useAddress().query);
  if (index === undefined) return null;
  return <ExampleDialog id={run.id} index={index} onClose={() => changeView({ example: null })} />;
}
