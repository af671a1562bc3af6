// Add a data set from an upload or from a path on a worker.
import { useIsMutating, useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, onceEach, unwrap } from "../api/client";
import type { Dataset, Schemas } from "../api/types";
import { controlOf } from "../form/controls";
import { FieldInput, type FieldProps } from "../form/FieldInput";
import type { Field } from "../form/fields";
import { focusFault, Fold } from "../form/Fold";
import { placeErrors, requestOf, type Texts } from "../form/request";
import { SubmitButton } from "../form/SubmitButton";
import type { Tree } from "../form/tree";
import { changeView, useAddress } from "../shell/address";
import { useWorkers } from "../queue/workers";
import { Failure } from "../ui/states";
import { rememberImport } from "./retries";
import { setTransfer, startTransfer, suggestedName, useTransfer } from "./transfer";
import { UploadChoice, UploadProgress } from "./Upload";
import { findVersion, pageOf } from "./versions";

const GROUPS = [
  {
    kind: undefined,
    title: "Split and layout",
    about: "What is held out, and how files are read.",
  },
  { kind: "images", title: "For pictures", about: "Their size, and a manifest's columns." },
  { kind: "volumes", title: "For volumes", about: "Masks, modalities, intensities and spacing." },
];
const IMPORTING = { mutationKey: ["import"] };
const NO_OPTIONS = ["name", "upload", "path"];

export function ImportForm({ fields, datasets }: { fields: Field[]; datasets: Dataset[] }) {
  const { query, hash } = useAddress();
  const transfer = useTransfer();
  const onWorker = !transfer && (query.has("path") || query.get("source") === "worker");
  const typed: Texts = Object.fromEntries(fields.map(({ path }) => [path, query.get(path) ?? ""]));
  const suggested = suggestedName(transfer?.parcel?.name ?? typed.path ?? "");
  const texts = { ...typed, upload: "", ...(!onWorker && { path: "" }) };
  const { body, faults } = requestOf(fields, texts);

  const [headersFor] = useState(onceEach);
  const start = useMutation({
    ...IMPORTING,
    mutationFn: async (given: Tree) => {
      const upload = await transfer?.finished;
      const name = suggestedName(upload?.filename ?? typed.path ?? "");
      const body = { name, upload: upload?.id, ...given } as Schemas["NewDataset"];
      const made = await unwrap(api.POST("/api/v1/datasets", { body, headers: headersFor(body) }));
      rememberImport(made, { hash, transfer });
      if (transfer) setTransfer(null);
      return made;
    },
  });
  // Also one that was asked for on an earlier visit. Its options are fixed, so none are offered.
  const asked = useIsMutating(IMPORTING) > 0;
  const awaitsUpload = asked && transfer && !transfer.done;
  const { placed, rest } = placeErrors(start.error, fields, texts);
  const errors = { ...placed, ...faults };

  const input = (field: Field, own?: Partial<FieldProps>) => (
    <FieldInput
      key={field.path}
      {...controlOf(field, field.default ?? undefined, () => undefined)}
      value={typed[field.path] ?? ""}
      error={errors[field.path]}
      onChange={(text) => {
        if (start.isError) start.reset();
        changeView({ [field.path]: text });
      }}
      {...own}
    />
  );
  const named = (path: string, own: Partial<FieldProps>) =>
    fields.filter((field) => field.path === path).map((field) => input(field, own));
  const roots = [...new Set(useWorkers().data?.flatMap((worker) => worker.data_roots))];
  const earlier = findVersion(datasets, typed.name?.trim() || suggested);
  const choose = (source: string | null) => {
    start.reset();
    changeView({ source, path: null });
  };

  return (
    <form
      className="card import"
      aria-label="Add a data set"
      onSubmit={(event) => {
        event.preventDefault();
        if (Object.keys(faults).length) focusFault(event.currentTarget);
        else start.mutate(body, { onSuccess: (made) => location.assign(pageOf(made)) });
      }}
    >
      <div className="row">
        {transfer && <UploadProgress transfer={transfer} />}
        {onWorker && <h2>Import from a worker</h2>}
        {!transfer && !onWorker && (
          <UploadChoice
            onChoice={(source) => {
              start.reset();
              startTransfer(source);
            }}
          />
        )}
        {!transfer && (
          <button type="button" onClick={() => choose(onWorker ? null : "worker")}>
            {onWorker ? "Upload instead" : "Use a path on a worker"}
          </button>
        )}
      </div>
      {awaitsUpload && (
        <p role="status" className="row">
          The import will start when the upload ends.
        </p>
      )}
      {(transfer || onWorker) && !awaitsUpload && (
        <>
          <div className="fields source">
            {onWorker && named("path", { description: describeRoots(roots) })}
            {named("name", {
              placeholder: suggested,
              description: earlier
                ? `There is one of this name, at version ${earlier.version}. This adds the next.`
                : "What runs will call it.",
            })}
          </div>
          {GROUPS.map(({ kind, ...heading }) => {
            const options = fields.filter(
              ({ path, conditions }) =>
                !NO_OPTIONS.includes(path) && conditions[0]?.among[0] === kind,
            );
            return (
              <Fold
                key={heading.title}
                {...heading}
                filled={options.filter(({ path }) => typed[path]).length}
                faulty={options.some(({ path }) => errors[path])}
              >
                {options.map((field) => input(field))}
              </Fold>
            );
          })}
          <div className="row">
            <SubmitButton disabled={asked || Boolean(transfer?.error)}>Import</SubmitButton>
            {!transfer?.error && <Failure error={placed.upload ? start.error : rest} />}
          </div>
        </>
      )}
    </form>
  );
}

const describeRoots = (roots: string[]) =>
  roots.length
    ? `A folder, an archive, a manifest or TFRecords in ${roots.map((r) => `\`${r}\``).join(" or ")}.`
    : "No worker may read a folder yet. Start one with `--data-root DIR`.";
