// Turn what is typed in a field into its value, and back. The server judges the value.
import { isMap, isScalar, isSeq, parseDocument, stringify } from "yaml";
import { listedIn, type Schema, shapesOf } from "./fields";
import { numberFault, numberIn, splitNumbers } from "./numbers";

const ofType = (shapes: Schema[], ...types: string[]) =>
  shapes.find(({ type = "" }) => types.includes(type));

const isNumeric = (shapes: Schema[]) => Boolean(ofType(shapes, "integer", "number"));

/** Lists and maps are YAML, and may leave out their outer brackets. Throws if they are broken. */
export function readValue(typed: string, shapes: Schema[]): unknown {
  const [list, map] = [ofType(shapes, "array"), ofType(shapes, "object")];
  if (!(list ?? map) || isWord(typed.trim(), shapes)) return readScalar(typed.trim(), shapes);
  const text = plainMarks(typed.trim());
  if (text.startsWith("[") || (map && text.startsWith("{"))) return readYaml(text, shapes);
  if (!list || (map && text.includes(":"))) return readYaml(`{${text}}`, shapes);
  if (/\{|(^|,)\s*["']/.test(text)) return readYaml(`[${text}]`, shapes);
  // Not as YAML, to which the scope `*/se` is an alias.
  const items = shapesOf(list.items ?? {});
  const parts = isNumeric(items)
    ? splitNumbers(text, ofType(items, "integer")?.maximum)
    : text.split(/\s*,\s*/);
  return parts.filter(Boolean).map((part) => readScalar(part, items));
}

/** Curly quotes around an item and full-width commas, unless straight quotes say what is meant. */
const plainMarks = (text: string) =>
  /"|(^|[\s,:[{])'/.test(text)
    ? text
    : text
        .replaceAll("，", ", ")
        .replace(/(^|[,:[{])(\s*)[“„‘](.*?)[”“’](?=\s*($|[,:\]}]))/g, '$1$2"$3"');

const isWord = (text: string, shapes: Schema[]) =>
  text === "null" || shapes.flatMap(listedIn).map(String).includes(text);

/** A word that is no number stays text, for the server to say which it expected. */
function readScalar(text: string, shapes: Schema[]) {
  const listed = shapes.flatMap(listedIn).find((value) => String(value) === text);
  if (listed !== undefined) return listed;
  if (isText(shapes)) return text;
  if (text === "null") return null;
  if (!isNumeric(shapes) || !/\p{Nd}/u.test(text)) return text;
  const fault = numberFault(text, !ofType(shapes, "number"));
  if (fault) throw new Error(fault);
  return numberIn(text);
}

const isText = (shapes: Schema[]) =>
  !isNumeric(shapes) && shapes.some((shape) => shape.type === "string" && !listedIn(shape).length);

function readYaml(text: string, shapes: Schema[]) {
  const { contents, errors } = parseDocument(text, { stringKeys: true });
  if (errors.length) throw new Error("write a list as `a, b` and pairs as `a: 1, b: 2`");
  return readNode(contents, shapes);
}

/** Keys and names stay as typed: the class `01` is not the number 1. */
function readNode(node: unknown, shapes: Schema[]): unknown {
  if (isSeq(node)) {
    const items = shapesOf(ofType(shapes, "array")?.items ?? {});
    return node.items.map((item) => readNode(item, items));
  }
  if (isMap(node)) {
    const { additionalProperties: rest } = ofType(shapes, "object") ?? {};
    const values = typeof rest === "object" ? shapesOf(rest) : [];
    return Object.fromEntries(
      node.items.map(({ key, value }) => [String(key), readNode(value, values)]),
    );
  }
  if (!isScalar(node)) throw new Error("give each key a value, and quote one that starts with `*`");
  const infinite = typeof node.value === "number" && !Number.isFinite(node.value);
  return isText(shapes) || infinite ? node.source : node.value;
}

/** The plainest text that reads back as this value. */
export function writeValue(value: unknown, shapes: Schema[]): string {
  if (typeof value !== "object" || value === null) return String(value);
  const full = stringify(value, {
    collectionStyle: "flow",
    flowCollectionPadding: false,
    lineWidth: 0,
  });
  const flat = Array.isArray(value) && !value.some((item) => typeof item === "object");
  const bare = flat ? value.join(", ") : full.trim().slice(1, -1);
  try {
    if (/^.+$/.test(bare) && JSON.stringify(readValue(bare, shapes)) === JSON.stringify(value))
      return bare;
  } catch {
    // It needs its brackets and quotes.
  }
  return JSON.stringify(value);
}
