// Which slice of a case the address asks for. What makes no sense falls back to the worst slice.
import type { Plane, ScoredCase } from "../api/types";

/** `edges` are the patient's sides at the picture's left and right. */
export const PLANES = {
  axial: { label: "Axial", axis: 2, edges: ["right", "left"] },
  coronal: { label: "Coronal", axis: 1, edges: ["right", "left"] },
  sagittal: { label: "Sagittal", axis: 0, edges: ["front", "back"] },
} as const;

export const PLANE_NAMES = Object.keys(PLANES) as Plane[];

export function chosenSlice(
  query: URLSearchParams,
  { shape, worst_slices }: Pick<ScoredCase, "shape" | "worst_slices">,
) {
  const plane = PLANE_NAMES.find((name) => name === query.get("plane")) ?? "axial";
  const [last, worst] = [(shape[PLANES[plane].axis] ?? 1) - 1, worst_slices[plane] ?? 0];
  const asked = Number.parseInt(query.get("slice") ?? "");
  return { plane, last, worst, position: asked >= 0 ? Math.min(asked, last) : worst };
}
