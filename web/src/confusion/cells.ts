// Arithmetic on a confusion matrix, whose rows are the truth.

export const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

/** From 0 to 1. One mistake stays visible beside a full diagonal. */
export const shade = (count: number, support: number) =>
  count ? 0.2 + 0.8 * Math.sqrt(count / support) : 0;

export function commonestMistakes(matrix: number[][], most: number) {
  return matrix
    .flatMap((row, truth) =>
      row.flatMap((count, guess) => (count && guess !== truth ? [{ truth, guess, count }] : [])),
    )
    .sort((a, b) => b.count - a.count)
    .slice(0, most);
}
