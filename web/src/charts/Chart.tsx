// A line chart with its legend. It draws what it is given, and fetches nothing.
import { Legend } from "./Legend";
import type { Line } from "./lines";
import { Overlay } from "./Overlay";
import { Plot, useScene } from "./Plot";
import type { ChartView } from "./view";

export function Chart({ lines, ...view }: ChartView & { lines: Line[] }) {
  const scene = useScene(lines, view);
  return (
    <>
      <Plot scene={scene}>
        <Overlay scene={scene} zoom={view.zoom} onZoom={view.onZoom} />
      </Plot>
      <Legend scene={scene} log={view.log} />
    </>
  );
}
