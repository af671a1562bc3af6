// The heat map's rows: which are shown, what they are called when thin, and which stands out.
import type { Schemas } from "../api/types";
import { formatTick } from "../format";
import type { Statistic } from "./statistics";

export interface Row {
  name: string;
  /** One for each column. */
  values: number[];
  recent: number;
  /** A bias, or one of batch norm's vectors. */
  minor: boolean;
}

const LEAST_FACTOR = 2;

/** An activation's shape may have one side too, and a model may have nothing but vectors. */
export function rowsOf(map: Schemas["HeatMap"], ofTensors: boolean): Row[] {
  const mixed = ofTensors && map.shapes.some((shape) => shape.length > 1);
  return map.names.map((name, at) => ({
    name,
    values: map.columns.map(({ values }) => Number(values[at])),
    recent: Number(map.recent?.values[at]),
    minor: mixed && (map.shapes[at]?.length ?? 0) < 2,
  }));
}

/** Runs of rows whose names begin alike, as finely as `most` of them allow. */
export function scopes(names: string[], most: number) {
  const atDepth = (depth: number) => {
    const found: { name: string; size: number }[] = [];
    for (const whole of names) {
      const [name, last] = [whole.split("/").slice(0, depth).join("/"), found.at(-1)];
      if (last?.name === name) last.size += 1;
      else found.push({ name, size: 1 });
    }
    return found;
  };
  return [Infinity, 3, 2].map(atDepth).find(({ length }) => length <= most) ?? atDepth(1);
}

/** Minor rows start at zero or have no gradient by design, so they would always stand out. */
export function standOut(rows: Row[], { range }: Statistic) {
  const compared = rows.filter(({ minor }) => !minor);
  if (compared.length < 2) return undefined;
  const finite = compared.map(({ recent }) => recent).filter(Number.isFinite);
  const usual = finite.sort((a, b) => a - b)[finite.length >> 1] ?? NaN;
  const oddness = ({ recent }: Row) => {
    if (!Number.isFinite(recent)) return Infinity;
    if (range !== "powers") return Math.abs(recent);
    return recent === usual ? 0 : Math.min(Number.MAX_VALUE, Math.abs(Math.log(recent / usual)));
  };
  const most = Math.max(...compared.map(oddness));
  const row =
    most > (range === "powers" ? Math.log(LEAST_FACTOR) : 0)
      ? compared.find((one) => oddness(one) === most)
      : undefined;
  return row && { row, remark: range === "powers" ? against(row.recent, usual) : "" };
}

function against(value: number, usual: number) {
  const factor = Math.max(value / usual, usual / value);
  if (!Number.isFinite(factor)) return "";
  const times = formatTick(Number(factor.toPrecision(2)));
  return `${times}× ${value > usual ? "above" : "below"} the median layer`;
}
