// Join the address, the schema and the server's verdict into what each field shows.
import type { Dataset } from "../api/types";
import { addressOf, findVersion } from "../datasets/versions";
import { controlOf } from "../form/controls";
import type { FieldProps } from "../form/FieldInput";
import { applies, type Decided, type Field } from "../form/fields";
import { placeErrors, requestOf, type Texts } from "../form/request";
import { valueAt } from "../form/tree";
import { changeView, useAddress } from "../shell/address";
import * as draft from "./draft";
import { DATASET, MODEL } from "./draft";
import { useDryRun } from "./dryRun";

export type RunForm = ReturnType<typeof useRunForm>;

export function useRunForm(fields: Field[], datasets: Dataset[], newest: Dataset) {
  const { query } = useAddress();
  const texts = draft.textsIn(query, fields);
  if (!texts[DATASET]?.trim()) texts[DATASET] = addressOf(newest);
  const { body, faults } = requestOf(fields, texts);
  const verdict = useDryRun(fields, texts);
  const { plan, refusal } = verdict.data ?? {};
  const resolved = { spec: plan?.spec };

  const inPlan: Decided = (path) => valueAt(resolved, path) as string | undefined;
  const chosenIn =
    (given: Texts): Decided =>
    (path) =>
      (path === "kind" ? findVersion(datasets, given[DATASET] ?? "")?.kind : given[path]) ||
      undefined;
  // Until a variant is known, none of the variants' fields are shown.
  const decided: Decided = (path) =>
    chosenIn(texts)(path) ?? (path === "kind" ? undefined : (inPlan(path) ?? ""));
  const shown = draft.shownFields(fields, texts, decided);

  const source = draft.SOURCES.find((s) => texts[`spec.init.${s}`] || query.get("start") === s);
  if (source && !texts[`spec.init.${source}`])
    faults[`spec.init.${source}`] = "say which weights to start from";
  const { placed, rest } = placeErrors(verdict.error ?? refusal ?? null, shown, texts);
  const errors = { ...placed, ...faults };

  function set(path: string, text: string) {
    const ofModel = text && path.startsWith("spec.model.") && path !== MODEL;
    const pinned = ofModel ? draft.pinnedModel(shown, texts, resolved) : {};
    const next = { ...texts, ...pinned, ...draft.withoutAlternative(path, text) };
    // Back to the default model, without the fields of the one that was chosen.
    const unnamed = path === MODEL && !text;
    const now: Decided = (on) => (unnamed && on === MODEL ? "" : chosenIn(next)(on));
    const decides = path === DATASET || fields.some((f) => f.conditions.some((c) => c.on === path));
    changeView(draft.asChanges(decides ? draft.withoutOutdated(fields, next, now) : next));
  }

  function usual(field: Field) {
    // The plan holds the form's own value of a filled field, and says nothing of its default.
    if (field.required || (texts[field.path] && !errors[field.path])) return undefined;
    const planned = applies(field, inPlan) ? valueAt(resolved, field.path) : undefined;
    return planned !== undefined ? planned : (field.default ?? undefined);
  }

  const propsOf = (field: Field): FieldProps => ({
    ...controlOf(field, usual(field), decided),
    value: texts[field.path] ?? "",
    error: errors[field.path],
    onChange: (text) => set(field.path, text),
  });

  return {
    fields: shown,
    texts,
    body,
    plan,
    source,
    errors,
    strangers: draft.strangersIn(query, fields),
    /** What is wrong that belongs to no field. */
    failure: rest,
    /** The server's complaints may be about what has since been retyped. */
    blocked: Object.keys(verdict.isPlaceholderData ? faults : errors).length > 0,
    propsOf,
  };
}
