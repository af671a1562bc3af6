// Draw what a curve cannot show: non-finite values, and the steps where a run went on afresh.
import type uPlot from "uplot";
import { themeColour } from "../shell/theme";
import { type Line, nonFinite } from "./lines";

function upright(plot: uPlot, step: number): number | null {
  const x = Math.round(plot.valToPos(step, "x", true));
  const { left, top, width, height } = plot.bbox;
  if (x < left - 1 || x > left + width + 1) return null;
  plot.ctx.beginPath();
  plot.ctx.moveTo(x, top);
  plot.ctx.lineTo(x, top + height);
  plot.ctx.stroke();
  return x;
}

export function drawMarks(plot: uPlot, lines: Line[], restarts: number[]) {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  ctx.save();
  ctx.lineWidth = unit;
  ctx.strokeStyle = themeColour("muted");
  ctx.setLineDash([3 * unit, 4 * unit]);
  for (const step of restarts) upright(plot, step);

  ctx.setLineDash([]);
  ctx.strokeStyle = ctx.fillStyle = themeColour("bad");
  const size = 4 * unit;
  for (const { step, value } of nonFinite(lines)) {
    ctx.globalAlpha = 0.25;
    ctx.lineWidth = unit;
    const x = upright(plot, step);
    if (x === null) continue;
    ctx.globalAlpha = 1;
    const y = value < 0 ? bbox.top + bbox.height - size : bbox.top + size;
    ctx.beginPath();
    if (Number.isNaN(value)) {
      ctx.lineWidth = 2 * unit;
      for (const side of [-size, size]) {
        ctx.moveTo(x - size, y - side);
        ctx.lineTo(x + size, y + side);
      }
      ctx.stroke();
    } else {
      const tip = value > 0 ? -size : size;
      ctx.moveTo(x, y + tip);
      ctx.lineTo(x - size, y - tip);
      ctx.lineTo(x + size, y - tip);
      ctx.fill();
    }
  }
  ctx.restore();
}
