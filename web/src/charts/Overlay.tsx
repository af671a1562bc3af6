// What lies over a chart's curves: the shared cursor, moved by pointer or keys, and the drag to zoom.
import { type KeyboardEvent, type PointerEvent, type ReactNode } from "react";
import { useEffect, useId, useState } from "react";
import type { Range } from "./axes";
import { leaveChart, moveCursor, useCursor } from "./cursor";
import { KEY_HELP, pressed } from "./keys";
import { ranked } from "./lines";
import { across, down, FEW_LINES, penOf, type Scene } from "./scene";
import type { ChartView } from "./view";
import { X_AXES } from "./xAxes";

interface Props extends Pick<ChartView, "zoom" | "onZoom"> {
  scene: Scene;
  /** A click, or Enter, on the line that is pointed at. */
  onPick?: (line: string) => void;
  /** `active` is whether the pointer or the keyboard is on this chart. */
  children?: (active: boolean) => ReactNode;
}

const DRAG_PIXELS = 8;
const percent = (share: number) => `${share * 100}%`;

function locate({ currentTarget, clientX, clientY }: PointerEvent, { x: [from, to] }: Scene) {
  const box = currentTarget.getBoundingClientRect();
  const left = Math.max(0, Math.min(1, (clientX - box.left) / box.width));
  return { x: from + left * (to - from), top: (clientY - box.top) / box.height };
}

function nearestLine(scene: Scene, x: number, top: number) {
  if (scene.lines.length <= FEW_LINES) return undefined;
  const distance = (point: { x: number; value: number }) =>
    Math.hypot(across(scene, point.x) - across(scene, x), down(scene, point.value) - top);
  const points = ranked(scene.curves, x).filter(({ value }) => Number.isFinite(value));
  return points.sort((a, b) => distance(a) - distance(b))[0]?.line.id;
}

export function Overlay({ scene, zoom, onZoom, onPick, children }: Props) {
  const chart = useId();
  const cursor = useCursor();
  const [drag, setDrag] = useState<{ x: number; pixel: number }>();
  // A link may open zoomed, and then all that is known is where training starts.
  const [whole, setWhole] = useState<Range>([Math.min(0, scene.x[0]), Number.MAX_SAFE_INTEGER]);
  if (!zoom && whole !== scene.x) setWhole(scene.x);
  useEffect(() => () => leaveChart(chart), [chart]);

  const [from, to] = scene.x;
  const x = Math.max(from, Math.min(to, cursor.x ?? (from + to) / 2));
  const point = (event: PointerEvent) => {
    const at = locate(event, scene);
    moveCursor({ chart, x: at.x, line: nearestLine(scene, at.x, at.top) });
    return at.x;
  };
  const press = (event: PointerEvent) => {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setDrag({ x: point(event), pixel: event.clientX });
  };
  const release = (event: PointerEvent) => {
    setDrag(undefined);
    if (!drag) return;
    const end = locate(event, scene).x;
    const dragged = Math.abs(event.clientX - drag.pixel) >= DRAG_PIXELS && end !== drag.x;
    if (dragged) onZoom?.([Math.min(drag.x, end), Math.max(drag.x, end)]);
    else if (cursor.line) onPick?.(cursor.line);
  };
  const type = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && cursor.line) onPick?.(cursor.line);
    const effect = pressed(event.key, event.shiftKey, { scene, whole, x, line: cursor.line });
    if (!effect || (effect.zoom !== undefined && !onZoom)) return;
    event.preventDefault();
    moveCursor({ chart, x: effect.x ?? x, line: effect.line ?? cursor.line });
    if (effect.zoom !== undefined) onZoom?.(effect.zoom);
  };

  return (
    <div
      className="overlay"
      role="slider"
      tabIndex={0}
      aria-label="Cursor"
      aria-description={onZoom && KEY_HELP}
      aria-valuemin={from}
      aria-valuemax={to}
      aria-valuenow={x}
      aria-valuetext={X_AXES[scene.axis].place(x)}
      onPointerDown={press}
      onPointerMove={point}
      onPointerUp={release}
      onPointerCancel={() => setDrag(undefined)}
      // A finger that is lifted leaves the cursor, or it would hide what it points at.
      onPointerLeave={({ pointerType }) => pointerType !== "touch" && leaveChart(chart)}
      onDoubleClick={() => onZoom?.(null)}
      onKeyDown={type}
      onBlur={() => leaveChart(chart)}
    >
      {children?.(cursor.chart === chart)}
      {drag && onZoom && (
        <div
          className="dragged"
          style={{
            left: percent(across(scene, Math.min(drag.x, x))),
            right: percent(1 - across(scene, Math.max(drag.x, x))),
          }}
        />
      )}
      {cursor.x === x && <CursorMarks scene={scene} x={x} line={cursor.line} />}
    </div>
  );
}

function CursorMarks({ scene, x, line: pointed }: { scene: Scene; x: number; line?: string }) {
  const { curves } = scene;
  const marked = curves.filter(({ id }) => curves.length <= FEW_LINES || id === pointed);
  return (
    <>
      <div className="cursor" style={{ left: percent(across(scene, x)) }} />
      {ranked(marked, x).map(({ line, x: place, value }) => {
        const [left, top] = [across(scene, place), down(scene, value)];
        const background = `var(--${penOf(line).colour})`;
        const style = { left: percent(left), top: percent(top), background };
        const inside = Number.isFinite(value) && left >= 0 && left <= 1;
        return inside && <i key={line.id ?? line.label} style={style} />;
      })}
    </>
  );
}
