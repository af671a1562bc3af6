// The arithmetic of zooming: short numbers for the address, and ranges that stay on the data.
import type { Range } from "./axes";

export function parseZoom(text: string | null): Range | undefined {
  const [from = NaN, to = NaN] = text?.split("_").map(Number) ?? [];
  const fits = Math.max(-from, to) <= Number.MAX_SAFE_INTEGER;
  return fits && from < to ? [from, to] : undefined;
}

/** Outwards, by less than a hundredth of its width, or else to multiples of `finest`. */
export function rounded([from, to]: Range, finest: number): Range {
  const exponent = Math.max(Math.round(Math.log10(finest)), Math.floor(Math.log10(to - from)) - 2);
  const unit = 10 ** Math.max(exponent, -20);
  const tidy = (units: number) => Number((units * unit).toFixed(Math.max(0, -exponent)));
  const first = Math.floor(from / unit + 1e-9);
  return [tidy(first), tidy(Math.max(first + 1, Math.ceil(to / unit - 1e-9)))];
}

/** `factor` times as wide, with `centre` staying where it is. */
export const scaled = ([from, to]: Range, factor: number, centre: number): Range => [
  centre - (centre - from) * factor,
  centre + (to - centre) * factor,
];

export const shifted = ([from, to]: Range, widths: number): Range => [
  from + (to - from) * widths,
  to + (to - from) * widths,
];

/** Slid back inside `whole`; null, which is no zoom, once it is as wide. */
export function confined([from, to]: Range, [low, high]: Range): Range | null {
  if (to - from >= high - low) return null;
  const back = Math.max(0, low - from) - Math.max(0, to - high);
  return [from + back, to + back];
}
