// A whole confusion matrix of many classes, at one pixel a cell.
import { type MouseEvent, useEffect, useRef, useState } from "react";
import { themeColour, useTheme } from "../shell/theme";
import { type Cell, describe, shade, wholeOf } from "./cells";
import type { MatrixProps } from "./MatrixTable";
import { nearestCell } from "./worst";

const REACH_PIXELS = 6;

export function MatrixPicture({ tally, chosen, onChoose }: MatrixProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<Cell>();
  const theme = useTheme();
  const size = tally.classes.length;

  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const [right, wrong] = [themeColour("line-1"), themeColour("line-2")];
    context.clearRect(0, 0, size, size);
    tally.matrix.forEach((row, truth) =>
      row.forEach((count, guess) => {
        if (!count) return;
        context.fillStyle = truth === guess ? right : wrong;
        context.globalAlpha = shade(count, wholeOf(tally, { truth, guess }));
        context.fillRect(guess, truth, 1, 1);
      }),
    );
  }, [tally, size, theme]);

  const cellAt = ({ currentTarget, nativeEvent }: MouseEvent) => {
    const perPixel = size / currentTarget.clientWidth;
    const place = (offset: number) =>
      Math.max(0, Math.min(size - 1, Math.floor(offset * perPixel)));
    const at = { truth: place(nativeEvent.offsetY), guess: place(nativeEvent.offsetX) };
    return nearestCell(tally, at, Math.floor(REACH_PIXELS * perPixel));
  };
  const ring = (cell: Cell) => ({
    top: `${(100 * (cell.truth + 0.5)) / size}%`,
    left: `${(100 * (cell.guess + 0.5)) / size}%`,
  });
  return (
    <>
      <p className="clip reading">
        {pointed ? describe(tally, pointed) : "Point at a cell to read it, and click to open it."}
      </p>
      <div className="matrix-picture">
        <canvas
          ref={canvas}
          role="img"
          aria-label="Confusion matrix"
          width={size}
          height={size}
          onPointerLeave={() => setPointed(undefined)}
          onPointerMove={(event) => setPointed(cellAt(event))}
          onClick={(event) => onChoose(cellAt(event))}
        />
        {pointed && <i style={ring(pointed)} />}
        {chosen && <i className="chosen" style={ring(chosen)} />}
      </div>
    </>
  );
}
