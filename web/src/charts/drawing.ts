// Draw a scene's curves, and what a curve cannot show: non-finite values and restarts.
import { themeColour } from "../shell/theme";
import { type Line, nonFinite } from "./lines";
import { across, FEW_LINES, pathsOf, penOf, type Scene } from "./scene";

/** In CSS pixels, from the top left of the chart's area. */
interface Canvas {
  ctx: CanvasRenderingContext2D;
  width: number;
  height: number;
}

const DOT = 4.5;
const MARK = 4;

export function drawScene(canvas: Canvas, scene: Scene) {
  const { lines, curves } = scene;
  const names = new Set(["muted", "bad", ...lines.map((line) => penOf(line).colour)]);
  const colours = new Map([...names].map((name) => [name, themeColour(name)]));
  const ink = (name: string, alpha: number, lineWidth: number, dash: number[] = []) => {
    const colour = colours.get(name);
    Object.assign(canvas.ctx, { strokeStyle: colour, fillStyle: colour, lineWidth });
    canvas.ctx.globalAlpha = alpha;
    canvas.ctx.setLineDash(dash);
  };
  const crowded = lines.length > FEW_LINES;

  const curve = (line: Line, alpha: number) => {
    const { colour, dash } = penOf(line);
    const { stroke, dots } = pathsOf(scene, line, canvas.width, canvas.height);
    ink(colour, alpha, crowded ? 1 : 1.5, dash);
    canvas.ctx.lineCap = "butt";
    canvas.ctx.stroke(new Path2D(stroke));
    ink(colour, alpha, DOT);
    canvas.ctx.lineCap = "round";
    canvas.ctx.stroke(new Path2D(dots));
  };
  canvas.ctx.lineJoin = "bevel";
  if (curves !== lines) for (const line of lines) curve(line, crowded ? 0.12 : 0.4);
  for (const line of noisiestFirst(curves)) curve(line, 1);
  canvas.ctx.lineCap = "butt";

  const pixel = (x: number) => Math.round(across(scene, x) * canvas.width - 0.5) + 0.5;
  for (const { pen, restarts = [] } of lines) {
    ink(pen?.colour ?? "muted", 1, 1, [3, 4]);
    for (const x of restarts) upright(canvas, pixel(x), crowded ? canvas.height - 17 : 0);
  }
  const marks = nonFinite(lines).map(({ x, value }) => ({ left: pixel(x), value }));
  ink("bad", 0.25, 1);
  for (const left of new Set(marks.map((mark) => mark.left))) upright(canvas, left, 0);
  ink("bad", 1, 2);
  for (const { left, value } of marks) symbol(canvas, left, value);
}

/** A noisy line is a band of ink, and would hide any that was drawn before it. */
function noisiestFirst(lines: Line[]): Line[] {
  const travel = ({ values }: Line) =>
    values.reduce((sum, value, at) => sum + (Math.abs(value - (values[at - 1] ?? value)) || 0), 0);
  return lines
    .map((line) => ({ line, length: travel(line) }))
    .sort((a, b) => b.length - a.length || 0)
    .map(({ line }) => line);
}

function upright({ ctx, height }: Canvas, left: number, top: number) {
  ctx.stroke(new Path2D(`M${left} ${top}V${height}`));
}

function symbol({ ctx, height }: Canvas, left: number, value: number) {
  const [side, edge] = [2 * MARK, left - MARK];
  const [tip, base] = value > 0 ? [0, side] : [height, height - side];
  if (Number.isNaN(value))
    ctx.stroke(new Path2D(`M${edge} 0l${side} ${side}m0 -${side}L${edge} ${side}`));
  else ctx.fill(new Path2D(`M${left} ${tip}L${edge} ${base}h${side}z`));
}
