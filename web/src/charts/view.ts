// The settings that all the charts of a page share, as the address holds them.
import { useMemo } from "react";
import { changeView, useAddress } from "../shell/address";
import type { Range } from "./axes";
import { AXIS_NAMES, type Axis, X_AXES } from "./xAxes";
import { parseZoom, rounded } from "./zoom";

export interface ChartView {
  axis?: Axis;
  log?: boolean;
  smoothing?: number;
  zoom?: Range;
  onZoom?: (range: Range | null) => void;
}

export function useChartView() {
  const { query } = useAddress();
  const axis = AXIS_NAMES.find((name) => name === query.get("x")) ?? "step";
  const { key, finest } = X_AXES[axis];
  const range = query.get(key);
  return {
    axis,
    log: query.has("log"),
    smoothing: Math.min(0.99, Math.max(0, Number(query.get("smooth")) || 0)),
    zoom: useMemo(() => parseZoom(range), [range]),
    onZoom: (to: Range | null) => changeView({ [key]: to && rounded(to, finest).join("_") }),
  };
}
