// Which tensor or activation a name stands for. A finding may name a layer, which has several.
import type { WeightStats } from "../api/types";
import type { Kind } from "./statistics";

export interface Chosen {
  kind: Kind;
  name: string;
}

export const isPartOf = (name: string, layer: string) =>
  name === layer || name.startsWith(`${layer}/`);

export function resolve(stats: WeightStats, layer: string): Chosen | undefined {
  const all = [
    ...stats.param_names.map((name): Chosen => ({ kind: "Tensor", name })),
    ...stats.activation_names.map((name): Chosen => ({ kind: "Activation", name })),
  ];
  return all.find(({ name }) => name === layer) ?? all.find(({ name }) => isPartOf(name, layer));
}
