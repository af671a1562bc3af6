// Arithmetic on a confusion matrix, whose rows are the truth.
import type { Confusion } from "../api/types";
import { formatCount } from "../format";

export const NORMS = { counts: "Counts", truth: "% of truth", prediction: "% of prediction" };
export type Norm = keyof typeof NORMS;

export interface Cell {
  truth: number;
  guess: number;
}

/** A matrix as it is read: with its margins, and a choice of which of them is the whole. */
export interface Tally extends Pick<Confusion, "classes" | "matrix"> {
  norm: Norm;
  actual: number[];
  predicted: number[];
}

export const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

export function tallied({ classes, matrix }: Pick<Tally, "classes" | "matrix">, norm: Norm): Tally {
  const predicted = classes.map((_, guess) => sum(matrix.map((row) => row[guess] ?? 0)));
  return { classes, matrix, norm, actual: matrix.map(sum), predicted };
}

export const countOf = ({ matrix }: Tally, { truth, guess }: Cell) => matrix[truth]?.[guess] ?? 0;

/** Counts are shaded by their true class, or a large class would wash out the others. */
export const wholeOf = ({ norm, actual, predicted }: Tally, { truth, guess }: Cell) =>
  (norm === "prediction" ? predicted[guess] : actual[truth]) ?? 0;

export const isSame = (one: Cell, other?: Cell) =>
  one.truth === other?.truth && one.guess === other.guess;

/** From 0 to 1. One mistake stays visible beside a full diagonal. */
export const shade = (count: number, whole: number) =>
  count ? 0.2 + 0.8 * Math.sqrt(count / whole) : 0;

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Short enough for a cell. Only none reads as 0, and only all as 100. */
export function cellText(count: number, whole: number, shares: boolean): string {
  if (!shares || !count) return count < 1e5 ? String(count) : COMPACT.format(count);
  const percent = (100 * count) / whole;
  if (count === whole) return "100";
  return percent < 0.05 ? "<0.1" : Math.min(99.9, percent).toFixed(1);
}

export function describe(tally: Tally, cell: Cell): string {
  const { classes, actual } = tally;
  const [label = "", prediction = ""] = [classes[cell.truth], classes[cell.guess]];
  const counts = [countOf(tally, cell), actual[cell.truth] ?? 0].map(formatCount);
  return `${label} taken for ${prediction}: ${counts.join(" of ")}`;
}
