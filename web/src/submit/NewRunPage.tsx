// Queue a run from a form.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, onceEach, Unreachable, unwrap } from "../api/client";
import type { Dataset, Run, Schemas } from "../api/types";
import { useDatasets } from "../datasets/queries";
import { useFields } from "../form/controls";
import type { Field } from "../form/fields";
import { focusFault } from "../form/Fold";
import { SubmitButton } from "../form/SubmitButton";
import { plural } from "../format";
import { useAddress, useTitle } from "../shell/address";
import { Empty, Failure, Loaded } from "../ui/states";
import { Clone } from "./Clone";
import { Equivalents } from "./Equivalents";
import { Essentials } from "./Essentials";
import { Plan } from "./Plan";
import { useWorkers } from "../queue/workers";
import { Sections } from "./Sections";
import { useRunForm } from "./useRunForm";
import "../styles/submit.css";

export function NewRunPage() {
  const from = useAddress().query.get("from");
  const [schema, listing] = [useFields("run"), useDatasets()];
  useTitle("New run");
  return (
    <div className="stack submit">
      <div className="row">
        <h1>New run</h1>
        <a className="pushed" href="#/new">
          Reset the form
        </a>
      </div>
      <Loaded query={schema} what="the form">
        {(fields) => (
          <Loaded query={listing} what="the data sets">
            {(datasets) => {
              if (from) return <Clone id={from} fields={fields} />;
              const newest = newestUsable(datasets);
              return newest ? <RunForm {...{ fields, datasets, newest }} /> : <NoData />;
            }}
          </Loaded>
        )}
      </Loaded>
    </div>
  );
}

function newestUsable(datasets: Dataset[]) {
  const byAge = datasets.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
  const first = (wanted: Dataset["state"]) => byAge.find(({ state }) => state === wanted);
  return first("ready") ?? first("importing");
}

function NoData() {
  return (
    <Empty title="A run needs a data set">
      <p>Add folders of pictures, or scans with their masks, and come back.</p>
      <a className="button primary" href="#/datasets">
        Add a data set
      </a>
    </Empty>
  );
}

function RunForm(props: { fields: Field[]; datasets: Dataset[]; newest: Dataset }) {
  const form = useRunForm(props.fields, props.datasets, props.newest);
  const request: Schemas["NewRun"] = form.body;
  const idle = useWorkers().data?.every((worker) => !worker.online);
  const [headersFor] = useState(onceEach);
  const queue = useMutation({
    mutationFn: (body: typeof request) =>
      unwrap(api.POST("/api/v1/runs", { body, headers: headersFor(body) })) as Promise<Run>,
  });
  const faults = Object.keys(form.errors).length;
  // The dry run is read again after each attempt, and puts a refusal beside its field.
  const unchanged = JSON.stringify(queue.variables) === JSON.stringify(request);
  const unsent = unchanged && !faults ? queue.error : null;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (form.blocked) focusFault(event.currentTarget);
        else queue.mutate(request, { onSuccess: ({ id }) => location.assign(`#/runs/${id}`) });
      }}
    >
      <div className="stack">
        <Essentials form={form} datasets={props.datasets} />
        <Sections form={form} />
      </div>
      <div className="stack beside">
        <section className="card padded stack plan" aria-label="What will run">
          <SubmitButton disabled={queue.isPending || queue.isSuccess}>Queue run</SubmitButton>
          {faults > 0 && (
            <p className="notice bad">Change the {plural(faults, "marked field")} first.</p>
          )}
          <Failure error={unsent instanceof Unreachable ? UNANSWERED : (unsent ?? form.failure)} />
          {form.strangers.length > 0 && (
            <p className="notice warning">
              The form has no field {form.strangers.join(" or ")}, so that part of the address is
              left out.
            </p>
          )}
          {idle && (
            <p className="notice warning">No worker is online, so the run will wait for one.</p>
          )}
          {form.plan && <Plan {...form.plan} />}
        </section>
        <Equivalents request={request} />
      </div>
    </form>
  );
}

const UNANSWERED = new Error("The server did not answer. Try again: the run is queued only once.");
