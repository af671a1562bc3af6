// Move the focus from row to row by keyboard, also to rows that are not drawn or read yet.
import { type KeyboardEvent, type RefObject, useEffect, useRef } from "react";
import { ROW_HEIGHT } from "./rows";

export function useArrows(scroller: RefObject<HTMLElement | null>, total: number) {
  const goal = useRef<{ row: number; control: string }>(null);
  const arrive = () => {
    if (!goal.current) return;
    const { row, control } = goal.current;
    const target = scroller.current?.querySelector<HTMLElement>(`[data-row="${row}"] ${control}`);
    if (!target) return;
    target.focus({ preventScroll: true });
    goal.current = null;
  };
  useEffect(arrive);

  return (event: KeyboardEvent) => {
    const [element, focused] = [scroller.current, event.target as HTMLElement];
    const own = focused.closest<HTMLElement>("[data-row]")?.dataset.row;
    const from = goal.current?.row ?? (own === undefined ? null : Number(own));
    if (!element || from === null || event.altKey || event.metaKey) return;
    // The heading takes the room of one row.
    const page = Math.max(1, Math.floor(element.clientHeight / ROW_HEIGHT) - 1);
    const moves: Partial<Record<string, number>> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -total,
      End: total,
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    const row = Math.min(total - 1, Math.max(0, from + move));
    const control = goal.current?.control ?? (focused.matches("input") ? "input" : "a");
    goal.current = { row, control };
    // The row that has the focus may be about to go, and the keys must still be heard.
    element.focus({ preventScroll: true });
    const [least, most] = [(row + 2) * ROW_HEIGHT - element.clientHeight, row * ROW_HEIGHT];
    element.scrollTop = Math.min(most, Math.max(least, element.scrollTop));
    arrive();
  };
}
