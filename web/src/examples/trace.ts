// Turn losses into SVG paths in a box of 100 by 100.
import type { Schemas } from "../api/types";

/** Null where there was nothing to measure. */
export type Losses = Schemas["ClassLosses"]["losses"][number];

/** Places `from` at 0 and `to` at 100. */
export const spread = (from: number, to: number) => (value: number) =>
  from === to ? 50 : (100 * (value - from)) / (to - from);

/** The top of an axis that starts at zero. */
export const highest = (lines: Losses[]) =>
  lines.flat().reduce<number>((top, v) => (typeof v === "number" ? Math.max(top, v) : top), 0) || 1;

/** The curve breaks where a loss is missing or not finite, and the latter is ticked at the top. */
export function trace(places: number[], losses: Losses, down: (loss: number) => number) {
  let [curve, faults] = ["", ""];
  const dots = losses.map((loss, at) => {
    const x = places[at]?.toFixed(1) ?? "";
    if (typeof loss === "string") faults += `M${x} 0v4`;
    if (typeof loss !== "number") return undefined;
    const point = `${x} ${down(loss).toFixed(1)}`;
    curve += typeof losses[at - 1] === "number" ? `L${point}` : `M${point}h0`;
    return `M${point}h0`;
  });
  return { curve, faults, dots };
}
