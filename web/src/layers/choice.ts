// Which tensor or activation a name stands for, and which statistic to open with.
import type { Finding, WeightStats } from "../api/types";
import { type Kind, KIND_NAMES, measured } from "./statistics";

export interface Chosen {
  kind: Kind;
  name: string;
}

export const isPartOf = (name: string, layer: string) =>
  name === layer || name.startsWith(`${layer}/`);

export const findingsOf = (findings: Finding[], name: string) =>
  findings.filter(({ layers }) => layers.some((layer) => isPartOf(name, layer)));

/** A finding may name a layer, which has several. */
export function resolve(stats: WeightStats, layer: string): Chosen | undefined {
  const all = [
    ...stats.param_names.map((name): Chosen => ({ kind: "Tensor", name })),
    ...stats.activation_names.map((name): Chosen => ({ kind: "Activation", name })),
  ];
  return all.find(({ name }) => name === layer) ?? all.find(({ name }) => isPartOf(name, layer));
}

/** The one asked for, or else dead units if the layer that opens has them, or else the first. */
export function shownStatistic(layout: WeightStats, findings: Finding[], query: URLSearchParams) {
  const layer = query.get("layer") ?? findings.flatMap(({ layers }) => layers)[0] ?? "";
  const dead = findings.some(({ kind, layers }) => kind === "dead_units" && layers.includes(layer));
  const wanted = query.get("statistic") ?? (dead && "activdead");
  const all = KIND_NAMES.flatMap((kind) => measured(layout, kind));
  return all.find(({ key }) => key === wanted) ?? all[0];
}
