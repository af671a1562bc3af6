// The cursor that all charts share. It is outside React, so that moving it redraws no curve.
import { useSyncExternalStore } from "react";

interface Cursor {
  x?: number;
  /** The chart that the pointer or the keyboard is on. */
  chart?: string;
  /** The id of the line that is pointed at, here or in a list of the lines. */
  line?: string;
}

let cursor: Cursor = {};
const listeners = new Set<() => void>();

export function moveCursor(to: Cursor) {
  cursor = to;
  for (const notify of listeners) notify();
}

export function leaveChart(chart: string) {
  if (cursor.chart === chart) moveCursor({});
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export const useCursor = () => useSyncExternalStore(subscribe, () => cursor);

export const useIsPointedAt = (line: string) =>
  useSyncExternalStore(subscribe, () => cursor.line === line);

/** Handlers for anything that stands for a line, such as its row in a legend. */
export function pointsAt(line: string) {
  const [enter, leave] = [() => moveCursor({ line }), () => moveCursor({})];
  return { onPointerEnter: enter, onPointerLeave: leave, onFocus: enter, onBlur: leave };
}
