// Queue a new run from a checkpoint, and show the rate that it will start with.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, ofRun, onceEach, unwrap } from "../api/client";
import type { Checkpoint, Run } from "../api/types";
import { NumberInput } from "../form/NumberInput";
import { numberIn } from "../form/numbers";
import { formatCount, formatValue } from "../format";
import { Dialog } from "../ui/Dialog";
import { specChanges } from "./changes";

interface Props {
  run: Run;
  from: Pick<Checkpoint, "id" | "step" | "epoch">;
  onClose: () => void;
}

export function ForkDialog({ run, from: offered, onClose }: Props) {
  // The best checkpoint of a live run moves on; fork the one that the dialog opened with.
  const [from] = useState(offered);
  const byEpochs = Boolean(run.spec?.epochs);
  const planned = run.spec?.epochs ?? run.spec?.max_steps ?? 1;
  const reached = byEpochs ? from.epoch : from.step;
  const [headersFor] = useState(onceEach);
  const fork = useMutation({
    mutationFn: (form: FormData) => {
      const text = (field: string) => form.get(field) as string;
      const length = { [byEpochs ? "epochs" : "max_steps"]: numberIn(text("length")) };
      const spec = specChanges(length, numberIn(text("rate")), text("others"));
      const body = { checkpoint: from.id, name: text("name").trim() || null, spec };
      const request = { ...ofRun(run.id), body, headers: headersFor(body) };
      return unwrap(api.POST("/api/v1/runs/{id}/fork", request));
    },
  });

  if (fork.data) {
    const { id, name, next_learning_rate: rate } = fork.data;
    return (
      <Dialog
        key="queued"
        title="The fork is queued"
        confirm="Open the fork"
        dismiss="Stay here"
        status={fork}
        onConfirm={() => location.assign(`#/runs/${id}`)}
        onClose={onClose}
      >
        <p>
          {name} goes on from step {formatCount(from.step)}. Its schedule gives the next step a
          learning rate of <b>{formatValue(rate)}</b>.
        </p>
      </Dialog>
    );
  }
  return (
    <Dialog
      title={`Fork from epoch ${from.epoch}, step ${formatCount(from.step)}`}
      confirm="Queue fork"
      status={fork}
      onConfirm={fork.mutate}
      onClose={onClose}
    >
      <p className="muted">
        The new run keeps the weights, the optimiser’s state and the curves up to here.
      </p>
      <label>
        Name
        <input name="name" placeholder={`${run.name}-fork`} />
      </label>
      <label>
        {byEpochs ? "Epochs in all" : "Steps in all"}
        <NumberInput name="length" whole defaultValue={reached < planned ? planned : planned * 2} />
      </label>
      <label>
        Learning rate, before the schedule
        <NumberInput name="rate" defaultValue={run.spec?.optimizer.learning_rate} />
      </label>
      <label>
        Other changes, with fields as under Details
        <textarea name="others" rows={2} placeholder={"schedule.name: constant\nbatch_size: 32"} />
      </label>
    </Dialog>
  );
}
