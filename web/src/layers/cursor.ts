// The cell that is being read, which the pointer and the keyboard both move.
import { type KeyboardEvent, type MouseEvent, useState } from "react";

interface Cell {
  row: number;
  column: number;
}

const LEAP = 10;
const MOVES: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-LEAP, 0],
  PageDown: [LEAP, 0],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/** `handlers` go on the element that the cells fill. */
export function useCursor(last: Cell, startRow: number, onOpen: (row: number) => void) {
  const [wanted, setWanted] = useState<Cell | null>(null);
  const within = ({ row, column }: Cell): Cell => ({
    row: Math.max(0, Math.min(last.row, row)),
    column: Math.max(0, Math.min(last.column, column)),
  });
  const under = ({ currentTarget, clientX, clientY }: MouseEvent) => {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    return within({
      row: Math.floor(((clientY - top) / height) * (last.row + 1)),
      column: Math.floor(((clientX - left) / width) * (last.column + 1)),
    });
  };
  const cell = wanted && within(wanted);
  const from = cell ?? within({ row: startRow, column: last.column });

  const handlers = {
    onPointerMove: (event: MouseEvent) => setWanted(under(event)),
    // A finger leaves as soon as it lifts, before there was time to read.
    onPointerLeave: ({ pointerType }: { pointerType: string }) => {
      if (pointerType !== "touch") setWanted(null);
    },
    onClick: (event: MouseEvent) => {
      setWanted(under(event));
      onOpen(under(event).row);
    },
    onFocus: () => setWanted(from),
    onBlur: () => setWanted(null),
    onKeyDown: (event: KeyboardEvent) => {
      const [move, pace] = [MOVES[event.key], event.shiftKey ? LEAP : 1];
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (move) setWanted({ row: from.row + move[0] * pace, column: from.column + move[1] * pace });
      else if (event.key === "Enter" || event.key === " ") onOpen(from.row);
      else return;
      event.preventDefault();
    },
  };
  return { cell, handlers };
}
