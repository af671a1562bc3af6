// Read numbers as people type them. One that could mean two things is refused, and never guessed.

export const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Without full-width forms, a typeset minus, or the underscores of `1_000`. */
export const plainNumber = (typed: string) =>
  typed
    .replace(/[！-～]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[−–]/g, "-")
    .replace(/(\d)_(?=\d)/g, "$1")
    .trim();

/** Why this is not a number, or nothing if it is one. */
export function numberFault(typed: string, whole = false): string | undefined {
  const text = plainNumber(typed);
  const number = NUMBER.test(text) ? Number(text) : NaN;
  // In much of Europe, `1.000` is a thousand.
  if (whole && (!Number.isInteger(number) || /^[-+]?\d{1,3}\.\d{3}$/.test(text)))
    return "Write a whole number such as 1000, with no point, comma or space";
  if (!Number.isFinite(number))
    return "Write a number such as 0.001 or 1e-3, with no comma or space";
  return undefined;
}

export const numberIn = (typed: string) => Number(plainNumber(typed));

/** Throws if a comma or a space may belong to a number. `most` bounds those that are whole. */
export function splitNumbers(typed: string, most = 0): string[] {
  const text = plainNumber(typed).replace(/[\s,]+$/, "");
  const gaps = (text.match(/[\s,x×]+/g) ?? []).map((gap) => gap.replace(/\s+/g, " "));
  const mixed = new Set(gaps).size > 1 && gaps.some((gap) => gap === "," || gap === " ");
  const thousands = /^\d{1,3}([,\s]\d{3})+$/.test(text) && Number(text.replace(/\D/g, "")) <= most;
  if (mixed || thousands)
    throw new Error("put `, ` between the numbers and no comma or space inside one: `0.5, 1500`");
  return text.split(/[\s,x×]+/);
}
