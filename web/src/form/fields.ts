// Flatten a request's JSON schema into the fields of a form.
import type { Schemas } from "../api/types";

type Scalar = string | number | boolean;
type Condition = Omit<Schemas["Condition"], "field">;

/** The part of JSON Schema that the server's models use. */
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  oneOf?: Schema[];
  type?: string;
  enum?: Scalar[];
  const?: Scalar;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  discriminator?: { propertyName: string };
  description?: string;
  default?: unknown;
  examples?: unknown[];
}

export interface Field {
  /** In the request, such as `spec.optimizer.name`. Fields of a section's variants may share one. */
  path: string;
  description?: string;
  /** Of the section that it is in. */
  about?: string;
  required: boolean;
  default?: unknown;
  example?: unknown;
  /** What its value may be: any one of these. */
  shapes: Schema[];
  conditions: Condition[];
}

export function fieldsOf({ json_schema, conditions }: Schemas["Form"]): Field[] {
  const root = json_schema as Schema;
  return fieldsIn(inlined(root, root.$defs ?? {}), "").map((field) => ({
    ...field,
    conditions: [...field.conditions, ...conditions.filter((c) => c.field === field.path)],
  }));
}

function inlined({ $ref, ...own }: Schema, definitions: Record<string, Schema>): Schema {
  const follow = (inner: Schema) => inlined(inner, definitions);
  const { anyOf, oneOf, items, properties, additionalProperties: values } = own;
  return {
    ...($ref && follow(definitions[$ref.split("/").at(-1) ?? ""] ?? {})),
    ...own,
    ...(anyOf && { anyOf: anyOf.map(follow) }),
    ...(oneOf && { oneOf: oneOf.map(follow) }),
    ...(items && { items: follow(items) }),
    ...(typeof values === "object" && { additionalProperties: follow(values) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([k, v]) => [k, follow(v)])),
    }),
  };
}

export const shapesOf = (schema: Schema): Schema[] => schema.anyOf?.flatMap(shapesOf) ?? [schema];

function fieldsIn(section: Schema, prefix: string): Field[] {
  return Object.entries(section.properties ?? {}).flatMap(([key, schema]): Field[] => {
    const [path, shapes] = [prefix + key, shapesOf(schema)];
    const [first = {}] = shapes;
    if (first.properties) return fieldsIn(first, `${path}.`);
    if (first.discriminator) return variantFields(first, path, schema.description);
    return [
      {
        path,
        description: schema.description ?? first.description,
        about: section.description,
        required: section.required?.includes(key) ?? false,
        default: schema.default,
        example: schema.examples?.[0],
        shapes,
        conditions: [],
      },
    ];
  });
}

/** One field chooses the variant, and each variant's own fields wait for that choice. */
function variantFields({ oneOf = [], discriminator }: Schema, path: string, description?: string) {
  const key = discriminator?.propertyName ?? "";
  const on = `${path}.${key}`;
  const nameOf = (variant: Schema) => String(variant.properties?.[key]?.const);
  const own = oneOf.flatMap((variant) =>
    fieldsIn(variant, `${path}.`)
      .filter((field) => field.path !== on)
      .map((field) => ({ ...field, conditions: [{ on, among: [nameOf(variant)], values: [] }] })),
  );
  const shapes = [{ enum: oneOf.map(nameOf) }];
  return [{ path: on, description, required: false, shapes, conditions: [] }, ...own];
}

/** The values that a shape lists, if it does. */
export const listedIn = (shape: Schema): Scalar[] =>
  shape.type === "boolean" ? [true, false] : (shape.enum ?? (shape.const ? [shape.const] : []));

/** Whether nothing but a listed value will do. */
export const isChoice = ({ shapes }: Field) =>
  shapes.every((shape) => shape.type === "null" || listedIn(shape).length);

/** Gives the value that a deciding field has now, or undefined while that is not known. */
export type Decided = (path: string) => string | undefined;

const fails = ({ on, among }: Condition, decided: Decided) => {
  const value = decided(on);
  return value !== undefined && !among.includes(value);
};

export const applies = ({ conditions }: Field, decided: Decided) =>
  !conditions.some((condition) => !condition.values.length && fails(condition, decided));

export const rulesOut = ({ conditions }: Field, value: string, decided: Decided) =>
  conditions.some((condition) => condition.values.includes(value) && fails(condition, decided));

export const optionsOf = (field: Field, decided: Decided) =>
  field.shapes
    .flatMap(listedIn)
    .map(String)
    .filter((value) => !rulesOut(field, value, decided));

const ACRONYMS = /\b(ct|kl|l2|mb|se|tta|vae|xla)\b/g;

/** `learning_rate` reads "Learning rate". */
export function titleOf(path: string) {
  const words = (path.split(".").at(-1) ?? "").replaceAll("_", " ");
  return words
    .replace(ACRONYMS, (word) => word.toUpperCase())
    .replace(/^./, (c) => c.toUpperCase());
}
