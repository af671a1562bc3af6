// Every other field of the schema, folded away by section.
import { FieldInput } from "../form/FieldInput";
import { type Field, titleOf } from "../form/fields";
import { Fold } from "../form/Fold";
import { isEssential } from "./Essentials";
import type { RunForm } from "./useRunForm";

/** Where the schema's own name or description would not do. */
const HEADINGS: Record<string, { title: string; about?: string } | undefined> = {
  "spec.model": { title: "Model options", about: "The size and the parts of the network." },
  spec: { title: "Training", about: "Batches, devices, precision, the seed and frozen layers." },
  "spec.init": { title: "Starting weights" },
  "": { title: "Labels and queue", about: "Tags, notes, and its place among waiting runs." },
};

const sectionOf = ({ path }: Field) => path.split(".").slice(0, -1).join(".");

export function Sections({ form }: { form: RunForm }) {
  const { source, texts, errors } = form;
  const wanted = ({ path }: Field) =>
    texts[path] ||
    !path.startsWith("spec.init.") ||
    (path === "spec.init.checkpoint" ? source === "run" : source);
  const rest = form.fields.filter((field) => !isEssential(field) && wanted(field));
  return (
    <section className="card folds" aria-label="All settings">
      {[...new Set(rest.map(sectionOf))].map((section) => {
        const fields = rest.filter((field) => sectionOf(field) === section);
        return (
          <Fold
            key={section}
            title={titleOf(section)}
            about={fields[0]?.about}
            {...HEADINGS[section]}
            filled={fields.filter(({ path }) => texts[path]).length}
            faulty={fields.some(({ path }) => errors[path])}
          >
            {fields.map((field) => (
              <FieldInput
                key={field.path}
                {...form.propsOf(field)}
                {...(field.path.endsWith(".name") && { label: titleOf(section) })}
                multiline={field.path === "notes"}
              />
            ))}
          </Fold>
        );
      })}
    </section>
  );
}
