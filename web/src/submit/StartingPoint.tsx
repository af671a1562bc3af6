// Where the first weights come from: chance, another run, the hub, or a file.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { upload } from "../api/upload";
import { FieldInput, type FieldProps } from "../form/FieldInput";
import { formatBytes } from "../format";
import { changeView } from "../shell/address";
import { DropZone } from "../ui/DropZone";
import { Failure } from "../ui/states";
import { asChanges, SOURCES } from "./draft";
import { useTrainedRuns } from "./queries";
import type { RunForm } from "./useRunForm";

const LABELS = { run: "Another run", hub: "The Hugging Face hub", upload: "A weights file" };

export function StartingPoint({ form }: { form: RunForm }) {
  const { source, fields } = form;
  const choose = (start: string) => {
    const ofInit = fields.filter(({ path }) => path.startsWith("spec.init."));
    changeView({ ...asChanges(Object.fromEntries(ofInit.map(({ path }) => [path, ""]))), start });
  };
  const field = fields.find(({ path }) => path === `spec.init.${source ?? ""}`);
  const props = field && form.propsOf(field);
  return (
    <>
      <FieldInput
        name="start"
        label="Start from"
        description="Trained weights need far fewer examples."
        placeholder="Random weights"
        options={SOURCES.map((value) => ({ value, label: LABELS[value] }))}
        value={source ?? ""}
        onChange={choose}
      />
      {props && source === "run" && <TrainedRun {...props} />}
      {props && source === "hub" && <FieldInput {...props} label="Model on the hub" />}
      {props && source === "upload" && <WeightsFile {...props} />}
    </>
  );
}

function TrainedRun(props: FieldProps) {
  const [words, setWords] = useState("");
  const { items = [], next } = useTrainedRuns(words).data ?? {};
  return (
    <>
      {(next || words) && (
        <FieldInput
          name="find"
          label="Find a run"
          description="By words of its name, or its id."
          value={words}
          onChange={setWords}
        />
      )}
      <FieldInput
        {...props}
        description="Its model is taken too, unless you choose one."
        placeholder={items.length ? "Choose…" : "No run has weights"}
        options={items.map(({ id, name, dataset }) => ({
          value: id,
          label: `${name} (${dataset ?? ""})`,
        }))}
        open={false}
      />
    </>
  );
}

function WeightsFile(props: FieldProps) {
  const [sent, setSent] = useState(0);
  const sending = useMutation({
    mutationFn: (file: File) => upload(file, file.name, { onProgress: setSent }),
  });
  const file = sending.variables;
  // Not the field's own `onChange`, which would restore the form as it was before the upload.
  const send = ([first]: File[]) =>
    first && sending.mutate(first, { onSuccess: ({ id }) => changeView({ "init.upload": id }) });
  return (
    <>
      <div className="stack">
        <DropZone
          label={file?.name ?? "Drop a weights file"}
          disabled={sending.isPending}
          onFiles={send}
        >
          <small className="muted">{file ? formatBytes(file.size) : "or choose one"}</small>
          {sending.isPending && (
            <progress className="running" aria-label="Uploaded" value={sent} max={file?.size} />
          )}
        </DropZone>
        <Failure error={sending.error} />
      </div>
      <FieldInput {...props} />
    </>
  );
}
