// A confusion matrix of many classes, at one pixel a cell.
import { useEffect, useRef, useState } from "react";
import type { Confusion } from "../api/types";
import { themeColour, useTheme } from "../shell/theme";
import { shade, sum } from "./cells";

export function MatrixPicture({ confusion: { classes, matrix } }: { confusion: Confusion }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState("");
  const theme = useTheme();
  const size = classes.length;

  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const [right, wrong] = [themeColour("line-1"), themeColour("line-2")];
    context.clearRect(0, 0, size, size);
    matrix.forEach((row, truth) => {
      const support = sum(row);
      row.forEach((count, guess) => {
        if (!count) return;
        context.fillStyle = truth === guess ? right : wrong;
        context.globalAlpha = shade(count, support);
        context.fillRect(guess, truth, 1, 1);
      });
    });
  }, [matrix, size, theme]);

  return (
    <>
      <canvas
        ref={canvas}
        role="img"
        aria-label="Confusion matrix"
        className="matrix-picture"
        width={size}
        height={size}
        onPointerLeave={() => setPointed("")}
        onPointerMove={({ currentTarget, nativeEvent }) => {
          const cell = (offset: number) => Math.floor((offset / currentTarget.clientWidth) * size);
          const [truth, guess] = [cell(nativeEvent.offsetY), cell(nativeEvent.offsetX)];
          const [row, name, other] = [matrix[truth], classes[truth], classes[guess]];
          if (row && name && other) {
            setPointed(`${row[guess] ?? 0} of ${sum(row)} ${name} taken for ${other}`);
          }
        }}
      />
      <p>{pointed || "Point at a cell to read it."}</p>
    </>
  );
}
