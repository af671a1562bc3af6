// A scene on its canvas, under whatever follows the pointer.
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { useTheme } from "../shell/theme";
import { openFrame } from "./frame";
import type { Line } from "./lines";
import { layOut, type Scene } from "./scene";
import type { ChartView } from "./view";

export const useScene = (lines: Line[], { axis, log, smoothing, zoom }: ChartView) =>
  useMemo(() => layOut(lines, { axis, log, smoothing, zoom }), [lines, axis, log, smoothing, zoom]);

export function Plot({ scene, children }: { scene: Scene; children: ReactNode }) {
  const box = useRef<HTMLDivElement>(null);
  const [frame, setFrame] = useState<ReturnType<typeof openFrame>>();
  const theme = useTheme();
  const open = useEffectEvent((element: HTMLElement) => openFrame(element, scene));

  useEffect(() => {
    if (!box.current) return;
    const opened = open(box.current);
    setFrame(opened);
    return () => opened.close();
  }, [theme]);
  useEffect(() => frame?.show(scene), [frame, scene]);

  return (
    <div ref={box} className="plot">
      {frame && createPortal(children, frame.area)}
    </div>
  );
}
