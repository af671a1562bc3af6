// Lay out histograms of several steps on one axis.
import type { Histogram } from "../api/types";

export const total = ({ counts }: Histogram) => counts.reduce((sum, count) => sum + count, 0);

/** Histograms with no finite value have no say. */
export function sharedRange(histograms: Histogram[]): [low: number, high: number] {
  const edges = histograms.filter(total).flatMap(({ low, high }) => [low, high]);
  if (!edges.length) return [-1, 1];
  const [low, high] = [Math.min(...edges), Math.max(...edges)];
  const margin = low === high ? Math.abs(low) || 1 : 0;
  return [low - margin, high + margin];
}

/**
 * The corners of a histogram's bars in the unit square, with y downwards. Heights are square
 * roots, or the peak at zero that most gradients have would flatten their tails.
 */
export function outline(histogram: Histogram, [from, to]: [number, number]): [number, number][] {
  const { low, high, counts } = histogram;
  const peak = Math.max(...counts);
  if (!peak) return [];
  const x = (edge: number) => (low + ((high - low) * edge) / counts.length - from) / (to - from);
  const tops = counts.flatMap((count, bin): [number, number][] => {
    const y = 1 - Math.sqrt(count / peak);
    return [
      [x(bin), y],
      [x(bin + 1), y],
    ];
  });
  return [[x(0), 1], ...tops, [x(counts.length), 1]];
}
