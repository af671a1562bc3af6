// One metric, with a line for each run.
import { useMemo } from "react";
import { useCursor } from "../charts/cursor";
import { Caveats } from "../charts/Legend";
import { Overlay } from "../charts/Overlay";
import { Plot, useScene } from "../charts/Plot";
import { FEW_LINES, pathsOf, penOf, type Scene } from "../charts/scene";
import { pointsOf, useHeld } from "../charts/series";
import { useChartView } from "../charts/view";
import { plural } from "../format";
import { useCurves } from "./queries";
import { type Entry, useSelection } from "./selection";
import { Ranking, Values } from "./Values";

const SIDE = 1000;

export function OverlaidChart(props: { name: string; entries: Entry[]; shown: Entry[] }) {
  const { name, entries, shown } = props;
  const view = useChartView();
  const { pinned, pin } = useSelection();
  // Hidden runs are read too, so that ticking one on or off asks the server nothing.
  const runs = entries.map(({ run }) => run);
  const read = useCurves(runs, name, view);
  const curves = useHeld(read);
  const { lines, unplaced } = useMemo(() => {
    const byRun = new Map(curves?.map((curve) => [curve.run, curve]));
    const all = shown.flatMap(({ run: { id }, label, pen }) => {
      const curve = byRun.get(id);
      return curve ? { ...pointsOf(curve), id, label, pen } : [];
    });
    const placed = all.filter(({ xs }) => xs ?? view.axis === "step");
    return { lines: placed, unplaced: all.length - placed.length };
  }, [curves, shown, view.axis]);
  const scene = useScene(lines, view);

  if (!curves) return <p className="loading">{read.failure ?? "Loading…"}</p>;
  const noEpochs = unplaced > 0 && `Left out: ${plural(unplaced, "run")} with no count of epochs.`;
  if (!lines.length) return <p className="loading">{noEpochs || "Only hidden runs have this."}</p>;
  return (
    <>
      <Plot scene={scene}>
        <Overlay scene={scene} zoom={view.zoom} onZoom={view.onZoom} onPick={pin}>
          {(active) => (
            <>
              <Highlight scene={scene} pinned={pinned} />
              {active && lines.length > FEW_LINES && <Ranking scene={scene} />}
            </>
          )}
        </Overlay>
      </Plot>
      <ul className="legend">
        <Values scene={scene} pinned={pinned} />
        <Caveats scene={scene} log={view.log} />
        {noEpochs && <li className="muted">{noEpochs}</li>}
      </ul>
    </>
  );
}

/** A veil over the canvas, and the line again on top of it: a hundred others are not redrawn. */
function Highlight({ scene, pinned }: { scene: Scene; pinned?: string }) {
  const { line: pointed } = useCursor();
  const lines = scene.curves.filter(({ id }) => id === pointed || id === pinned);
  if (!lines.length) return null;
  return (
    <svg className="highlight" viewBox={`0 0 ${SIDE} ${SIDE}`} preserveAspectRatio="none">
      {lines.map((line) => {
        const { stroke, dots } = pathsOf(scene, line, SIDE, SIDE);
        return (
          <g key={line.id} stroke={`var(--${penOf(line).colour})`}>
            <path d={stroke} strokeWidth={2.25} />
            <path d={dots} strokeWidth={6} />
          </g>
        );
      })}
    </svg>
  );
}
