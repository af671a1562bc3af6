// How a column of any kind is headed, how wide it is, and what it shows of a run.
import type { ReactNode } from "react";
import type { RunBrief } from "../api/types";
import { formatSetting, formatValue } from "../format";
import { ATTRIBUTES, clipped } from "./attributes";
import { holds } from "./clauses";
import { own } from "./columns";
import { isMetric, type Key } from "./keys";

/** A heading's two lines. */
export function headingOf({ entity, name }: Key): [above: string, title: string] {
  if (entity === "attributes") return ["", ATTRIBUTES.get(name)?.title ?? name];
  if (entity === "tags") return ["tag", name];
  if (entity !== "params") return [entity === "metrics" ? "last" : entity, name];
  const [, section = "", field = name] = /^(.+)\.(.+)$/s.exec(name) ?? [];
  return [section, field];
}

/** In pixels. It does not depend on the runs, so that a column stays put as they change. */
export function widthOf(key: Key, withTrend: boolean): number {
  const fixed = key.entity === "attributes" && ATTRIBUTES.get(key.name)?.width;
  const least = withTrend ? 180 : isMetric(key) ? 88 : 104;
  return fixed || Math.min(200, Math.max(least, 34 + 6.5 * headingOf(key)[1].length));
}

export const classOf = (key: Key) =>
  key.entity === "params"
    ? "param"
    : /number|date/.test(holds(key)) && key.name !== "step"
      ? "number"
      : undefined;

export function cellOf(run: RunBrief, { entity, name }: Key): ReactNode {
  switch (entity) {
    case "attributes":
      return ATTRIBUTES.get(name)?.cell(run);
    case "params":
    case "tags":
      return clipped(formatSetting(own(run[entity], name)));
    case "best":
      return (
        <span className={name === run.best?.metric ? "strong" : undefined}>
          {formatValue(own(run.best?.metrics ?? {}, name))}
        </span>
      );
    default:
      return formatValue(own(run.summary, name)?.[entity === "metrics" ? "last" : entity]);
  }
}
