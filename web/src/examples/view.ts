// Which examples the address asks for. What makes no sense falls back to the default.
import type { Schemas } from "../api/types";

export type Split = Schemas["ClassLosses"]["split"];

/** The parameters of the list, which its CSV takes too. */
export interface Choice {
  split: Split;
  epoch: number;
  sort: "loss" | "suspicion";
  label?: string;
  prediction?: string;
  wrong?: true;
}

export const SPLITS = { validation: "Validation", train: "Training" } as const;

const askedSort = (query: URLSearchParams): Choice["sort"] =>
  query.get("sort") === "suspicion" ? "suspicion" : "loss";

/** As on the server, suspicion is about training labels unless it is said otherwise. */
export function askedSplit(query: URLSearchParams): Split {
  const split = query.get("split");
  if (split === "train" || split === "validation") return split;
  return askedSort(query) === "suspicion" ? "train" : "validation";
}

export function askedChoice(
  query: URLSearchParams,
  { split, classes, epochs }: Pick<Schemas["ClassLosses"], "split" | "classes" | "epochs">,
): Choice {
  const least = Number.parseInt(query.get("epoch") ?? "");
  const named = (key: string) => classes.find((name) => name === query.get(key));
  return {
    split,
    epoch: epochs.find((epoch) => epoch >= least) ?? epochs.at(-1) ?? 0,
    sort: askedSort(query),
    label: named("label"),
    prediction: named("prediction"),
    wrong: query.has("wrong") || undefined,
  };
}

export function askedExample(query: URLSearchParams) {
  const index = query.get("example") ?? "";
  return /^\d{1,15}$/.test(index) ? Number(index) : undefined;
}

/** For an address or a download. */
export function asQuery(parameters: Record<string, string | number | boolean | undefined>) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
}

export const examplesAddress = (id: string, view: Partial<Choice> & { example?: number }) =>
  `#/runs/${id}/examples?${asQuery(view)}`;
