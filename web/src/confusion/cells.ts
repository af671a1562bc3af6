// Arithmetic on a confusion matrix, whose rows are the truth.

export const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

/** From 0 to 1. One mistake stays visible beside a full diagonal. */
export const shade = (count: number, support: number) =>
  count ? 0.2 + 0.8 * Math.sqrt(count / support) : 0;

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Short enough for a cell. Only none reads as 0, and only all as 100. */
export function cellText(count: number, support: number, shares: boolean): string {
  if (!shares || !count) return count < 1e5 ? String(count) : COMPACT.format(count);
  const percent = (100 * count) / support;
  if (count === support) return "100";
  return percent < 0.05 ? "<0.1" : Math.min(99.9, percent).toFixed(1);
}

export function commonestMistakes(matrix: number[][], most: number) {
  return matrix
    .flatMap((row, truth) =>
      row.flatMap((count, guess) => (count && guess !== truth ? [{ truth, guess, count }] : [])),
    )
    .sort((a, b) => b.count - a.count)
    .slice(0, most);
}
