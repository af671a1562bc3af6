// Which case and slice the address asks for. What makes no sense falls back to the worst.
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

export const DEFAULT_OPACITY = 60;

/** Of the masks, in per cent. */
export function chosenOpacity(query: URLSearchParams) {
  const asked = Number.parseInt(query.get("opacity") ?? "");
  return asked >= 0 ? Math.min(asked, 100) : DEFAULT_OPACITY;
}

type Scores = Pick<ScoredCase, "class_dice" | "region_dice">;

export const columnsOf = ({ class_dice, region_dice }: Scores) =>
  Object.entries({ class: class_dice, region: region_dice }).flatMap(([kind, scores]) =>
    Object.entries(scores).map(([name, dice]) => ({ key: `${kind}/${name}`, kind, name, dice })),
  );

/** By one of the columns. Cases that lack its class come last, and ties keep their order. */
export function worstFirst<Case extends Scores>(cases: Case[], column: string | null): Case[] {
  const rank = (scores: Scores) => {
    const dice = columnsOf(scores).find(({ key }) => key === column)?.dice ?? 2;
    return typeof dice === "number" ? dice : -1;
  };
  const ranked = cases.map((one) => ({ one, rank: rank(one) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ one }) => one);
}
