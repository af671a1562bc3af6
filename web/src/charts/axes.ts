// The ranges and ticks of a chart's axes, which must come out for any finite numbers.

export type Range = [from: number, to: number];

export function linearRange(low: number | null, high: number | null): Range {
  if (low === null || high === null) return [0, 1];
  const size = Math.max(Math.abs(low), Math.abs(high));
  const flat = high - low <= size * 1e-9;
  const margin = flat ? size * 0.1 || 1 : (high - low) * 0.06;
  return [low - margin, high + margin];
}

/** Multiples of 1, 2 or 5 times a power of ten; about `count` of them. */
export function linearTicks(low: number, high: number, count: number, finest = 0): number[] {
  const rough = Math.max(finest, (high - low) / count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const spacing = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / spacing);
  const ticks = Array.from({ length: count + 1 }, (_, n) => (first + n) * spacing);
  return [...new Set(ticks)].filter((tick) => tick <= high);
}

/** A log scale is drawn as exponents on a linear one, so these take and give exponents. */
export function logTicks(low: number, high: number, count: number): number[] {
  if (high - low > 3) return linearTicks(low, Math.min(high, 308), count, 1);
  if (high - low < 1) return linearTicks(10 ** low, 10 ** high, count).map(Math.log10);
  return [0, 1, 2, 3]
    .flatMap((n) => [0, Math.log10(3)].map((part) => Math.floor(low) + n + part))
    .filter((tick) => low <= tick && tick <= high);
}

export const tickLabels = (ticks: number[], format: (tick: number, spacing: number) => string) =>
  ticks.map((tick, n) => {
    const spacing = Math.abs(tick - (ticks[n - 1] ?? ticks[1] ?? 0));
    return format(tick, Math.min(spacing, Math.abs(tick)));
  });
