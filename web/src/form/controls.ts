// Choose how a field of the schema is asked for.
import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { FieldProps } from "./FieldInput";
import { type Decided, type Field, fieldsOf, isChoice, optionsOf, titleOf } from "./fields";
import { writeValue } from "./text";

export const useFields = (form: "run" | "dataset") =>
  useQuery({
    queryKey: ["form", form],
    queryFn: () => unwrap(api.GET(`/api/dashboard/forms/${form}`)),
    select: fieldsOf,
    staleTime: "static",
  });

const FLAGS: Record<string, string> = { true: "yes", false: "no" };

/** `usual` is what holds if the field is left empty: null for nothing, undefined if not known. */
export function controlOf(field: Field, usual: unknown, decided: Decided) {
  const nothing = usual === null || (typeof usual === "object" && !Object.keys(usual).length);
  const shown = nothing
    ? "none"
    : usual === undefined
      ? ""
      : writeValue(rounded(usual), field.shapes);
  const example =
    field.example === undefined ? "" : `such as ${writeValue(field.example, field.shapes)}`;
  const choice = isChoice(field);
  const unchosen = shown
    ? `${FLAGS[shown] ?? shown} (default)`
    : field.required
      ? "Choose…"
      : "Default";
  return {
    name: field.path,
    label: titleOf(field.path),
    description: field.description,
    placeholder: choice ? unchosen : example || shown,
    options: optionsOf(field, decided).map((value) => ({ value, label: FLAGS[value] })),
    open: !choice,
  } satisfies Partial<FieldProps>;
}

const rounded = (value: unknown) =>
  typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value;
