// The heat map's colours, at one pixel a cell, and their legend.
import { useEffect, useRef } from "react";
import { themeColour, useTheme } from "../shell/theme";
import type { Row } from "./rows";
import { colour, type Scale } from "./scale";

interface Props {
  rows: Row[];
  scale: Scale;
}

/** A cell that is not finite is left clear, and shows the stripes behind the canvas. */
export function Cells({ rows, scale }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  const [width, height] = [rows[0]?.values.length ?? 0, rows.length];
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const zero = themeColour("border");
    context.clearRect(0, 0, width, height);
    rows.forEach(({ values }, y) =>
      values.forEach((value, x) => {
        if (!Number.isFinite(value)) return;
        context.fillStyle = scale.zeroApart && value <= 0 ? zero : colour(scale, value);
        context.fillRect(x, y, 1, 1);
      }),
    );
  }, [rows, scale, width, height, theme]);
  return <canvas ref={canvas} className="not-finite" width={width} height={height} />;
}

export function ScaleLegend({ rows, scale }: Props) {
  const has = (test: (value: number) => boolean) => rows.some(({ values }) => values.some(test));
  const stops = scale.palette.map((stop) => `#${stop}`).join();
  return (
    <div className="row heat-legend muted" role="group" aria-label="Colours">
      {has((value) => !Number.isFinite(value)) && (
        <span>
          <i className="not-finite" /> NaN or ∞
        </span>
      )}
      {scale.zeroApart && has((value) => value === 0) && (
        <span>
          <i /> exactly 0
        </span>
      )}
      {scale.log && <span>log scale</span>}
      <span className="ramp" style={{ backgroundImage: `linear-gradient(to right, ${stops})` }}>
        {scale.labels.map((label, at) => (
          <span key={at}>{label} </span>
        ))}
      </span>
    </div>
  );
}
