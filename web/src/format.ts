// Numbers, sizes and times as people read them.

const COUNT = new Intl.NumberFormat("en");

export const formatCount = (count: number) => COUNT.format(count);

/** Four significant digits, which tell runs apart and still line up in a column. */
export function formatValue(value: number | string | null | undefined): string {
  if (value === null || value === undefined) return "–";
  const number = Number(value);
  if (Number.isNaN(number)) return "NaN";
  if (!Number.isFinite(number)) return number > 0 ? "+∞" : "−∞";
  const size = Math.abs(number);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) return number.toExponential(2);
  if (size >= 1000 || Number.isInteger(number)) return COUNT.format(Math.round(number));
  return number.toPrecision(4);
}

/** As short as it can be while it differs from a tick `spacing` away. */
export function formatTick(value: number, spacing = Math.abs(value)): string {
  const size = Math.abs(value);
  if (size === 0) return "0";
  const digits = Math.min(15, Math.max(3, Math.ceil(Math.log10(size / spacing)) + 2));
  const short = (number: number) => Number(number.toPrecision(digits));
  if (size < 1e-4 || size >= 1e15) return short(value).toExponential();
  const thousands = size < 1e4 ? 0 : Math.floor(Math.log10(size) / 3);
  return `${short(value / 1000 ** thousands)}${["", "k", "M", "G", "T"][thousands] ?? ""}`;
}

export function formatBytes(bytes: number): string {
  // The unit and the decimal go by the size as it will be rounded.
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes / 0.9995)) / 3));
  const scaled = bytes / 1000 ** power;
  const unit = ["B", "kB", "MB", "GB", "TB"][power] ?? "";
  return `${scaled.toFixed(power && scaled < 9.95 ? 1 : 0)} ${unit}`;
}

export function formatDuration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const [minutes, hours] = [Math.floor(whole / 60), Math.floor(whole / 3600)];
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  return minutes ? `${minutes}m ${whole % 60}s` : `${whole}s`;
}

const YEAR = 365.25 * 24 * 3600;

export function formatAge(seconds: number): string {
  if (seconds >= 2 * YEAR) return `${Math.floor(seconds / YEAR)}y ago`;
  return seconds < 60 ? "just now" : `${formatDuration(seconds).split(" ")[0] ?? ""} ago`;
}

/** A param or a field of a spec. Nothing is left out, so lists that differ read differently. */
export const formatSetting = (value: unknown) =>
  value === undefined ? "–" : typeof value === "string" ? value : formatPart(value);

const isWord = (value: unknown): value is string =>
  typeof value === "string" && /^(?!true$|false$|null$)[a-z_][\w./-]*$/i.test(value);

/** What has a name starts with it, as a narrow column shows only the start. */
function formatPart(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatPart).join(", ")}]`;
  if (typeof value !== "object" || !value) return isWord(value) ? value : JSON.stringify(value);
  const fields = (object: object) =>
    Object.entries(object)
      .map((entry) => entry.map(formatPart).join(": "))
      .join(", ");
  const { name, ...options } = value as Record<string, unknown>;
  return isWord(name) ? `${name}(${fields(options)})` : `{${fields(value)}}`;
}

export const plural = (count: number, noun: string) =>
  `${COUNT.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** To follow "every" or "the first". */
export const formatCadence = (steps: number) => (steps === 1 ? "step" : plural(steps, "step"));

/** Only none reads 0%, and only a perfect score 100%. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(share < 1 ? Math.min(99.9, share * 100) : 100).toFixed(1)}%`;
}

/** One that is not finite comes as text. */
export const formatProbability = (probability: number | string) =>
  typeof probability === "number" ? formatShare(probability) : formatValue(probability);
