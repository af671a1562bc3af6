// The few fields that most runs need.
import type { Dataset } from "../api/types";
import { addressOf, describeContents, findVersion } from "../datasets/versions";
import { FieldInput, type FieldProps } from "../form/FieldInput";
import type { Field } from "../form/fields";
import { DATASET, MODEL, SOURCES } from "./draft";
import { useWorkers } from "../queue/workers";
import { StartingPoint } from "./StartingPoint";
import type { RunForm } from "./useRunForm";

const ESSENTIAL = [
  ...[DATASET, "spec.preset", MODEL, "spec.epochs", "spec.max_steps", "spec.towers"],
  ...["name", "project", ...SOURCES.map((source) => `spec.init.${source}`)],
];

const neededByModel = ({ path, required }: Field) => required && path.startsWith("spec.model.");

export const isEssential = (field: Field) => ESSENTIAL.includes(field.path) || neededByModel(field);

export function Essentials({ form, datasets }: { form: RunForm; datasets: Dataset[] }) {
  const plugins = [...new Set(useWorkers().data?.flatMap((worker) => worker.models))].sort();
  const input = (path: string, own?: Partial<FieldProps>) => {
    const field = form.fields.find((shown) => shown.path === path);
    return field && <FieldInput key={path} {...form.propsOf(field)} {...own} />;
  };
  const chosen = findVersion(datasets, form.texts[DATASET] ?? "");
  const registered = plugins.length
    ? { options: plugins.map((value) => ({ value })), open: false, placeholder: "Choose…" }
    : { description: "No worker has one yet. Start a worker with `--models DIR`." };
  return (
    <section className="card fields essentials" aria-label="Essentials">
      {input(DATASET, {
        label: "Data set",
        description: chosen?.kind ? describeContents(chosen) : undefined,
        options: datasets
          .filter(({ state }) => state !== "failed")
          .map((dataset) => ({ value: addressOf(dataset) })),
        open: false,
        placeholder: undefined,
      })}
      {input("spec.preset")}
      <StartingPoint form={form} />
      {input(MODEL, {
        label: "Model",
        description: "Built in, or your own as a `plugin`.",
      })}
      {form.fields
        .filter(neededByModel)
        .map(({ path }) => input(path, path === "spec.model.plugin" ? registered : {}))}
      {input("spec.epochs")}
      {input("spec.max_steps", {
        label: "Or steps",
        placeholder: String(form.plan?.total_steps ?? ""),
      })}
      {input("spec.towers")}
      {input("name")}
      {input("project")}
    </section>
  );
}
