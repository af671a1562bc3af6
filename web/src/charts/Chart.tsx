// A line chart with its legend. It draws what it is given, and fetches nothing.
import { useEffect, useEffectEvent, useRef, useState } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { useTheme } from "../shell/theme";
import { Legend } from "./Legend";
import { align, type Line, smoothed } from "./lines";
import { drawMarks } from "./marks";
import { plotOptions, type Range } from "./options";

export interface ChartView {
  log?: boolean;
  smoothing?: number;
  zoom?: Range;
  /** Steps at which an attempt or a fork began. */
  restarts?: number[];
  onZoom?: (range: Range | null) => void;
}

export function Chart({ lines, ...view }: ChartView & { lines: Line[] }) {
  const { smoothing = 0, zoom, restarts = [], onZoom } = view;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [cursor, setCursor] = useState<number | null>(null);
  const theme = useTheme();

  // A log scale has no place for zero or less, and no point may be left out.
  const positive = lines.every(({ values }) => values.every((v) => v > 0 || !Number.isFinite(v)));
  const log = Boolean(view.log) && positive;
  const smooth = smoothing > 0;
  const labels = JSON.stringify(lines.map(({ label }) => label));

  const currentZoom = useEffectEvent(() => zoom);
  const mark = useEffectEvent((self: uPlot) => drawMarks(self, lines, restarts));
  const select = useEffectEvent((self: uPlot) => {
    const { left, width } = self.select;
    const [from, to] = [self.posToVal(left, "x"), self.posToVal(left + width, "x")];
    if (width) onZoom?.([Math.floor(from), Math.ceil(to)]);
    self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  });
  const fill = useEffectEvent(() => {
    const averages = smooth ? lines.map((line) => smoothed(line, smoothing)) : [];
    const { steps, columns } = align([...lines, ...averages], log ? Math.log10 : Number);
    plot.current?.setData([steps, ...columns]);
  });

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const look = { labels: JSON.parse(labels) as string[], log, smooth };
    const point = (self: uPlot) => {
      const { left = -1 } = self.cursor;
      setCursor(left < 0 ? null : self.posToVal(left, "x"));
    };
    const hooks = {
      draw: [(self: uPlot) => mark(self)],
      setSelect: [(self: uPlot) => select(self)],
      setCursor: [point],
    };
    const options = { ...plotOptions(look, () => currentZoom()), ...size(), hooks };
    const made = (plot.current = new uPlot(options, undefined, element));
    fill();
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [labels, log, smooth, theme]);

  const marked = JSON.stringify([zoom, restarts]);
  useEffect(() => fill(), [lines, smoothing, marked]);

  return (
    <>
      <div ref={box} className="plot" onDoubleClick={() => onZoom?.(null)} />
      <Legend lines={lines} cursor={cursor} />
      {view.log && !positive && (
        <small className="muted">Linear: it has values of 0 or less.</small>
      )}
    </>
  );
}
