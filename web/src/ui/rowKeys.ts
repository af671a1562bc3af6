// Move through a long table by the arrow keys, so that Tab need stop at only one of its rows.
import type { KeyboardEvent } from "react";

const STEPS: Record<string, number | undefined> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};

/** For a table's body with a button in each row. Gives the button that now has the focus. */
export function moveAmongRows(event: KeyboardEvent<HTMLElement>) {
  const step = STEPS[event.key];
  if (!step) return undefined;
  event.preventDefault();
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const place = buttons.indexOf(event.target as HTMLButtonElement) + step;
  const next = buttons[Math.max(0, Math.min(buttons.length - 1, place))];
  next?.focus();
  return next;
}
