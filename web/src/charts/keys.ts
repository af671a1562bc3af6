// What each key does on a chart: it moves the cursor, or changes the zoom.
import type { Range } from "./axes";
import { pointBeyond, ranked } from "./lines";
import type { Scene } from "./scene";
import { confined, scaled, shifted } from "./zoom";

export const KEY_HELP =
  "← and → move the cursor, + and − zoom at it, Shift with ← or → pans, and 0 shows everything.";

interface State {
  scene: Scene;
  /** The range without any zoom. */
  whole: Range;
  x: number;
  line?: string;
}

type Effect = Partial<Pick<State, "x" | "line">> & { zoom?: Range | null };

/** Undefined for a key that is not the chart's. */
export function pressed(key: string, shift: boolean, state: State): Effect | undefined {
  const { scene, whole, x } = state;
  const [from, to] = scene.x;
  switch (key) {
    case "ArrowLeft":
    case "ArrowRight": {
      const way = key === "ArrowLeft" ? -1 : 1;
      if (!shift) return { x: pointBeyond(scene.lines, x, (way * (to - from)) / 100) };
      const zoom = confined(shifted(scene.x, way / 4), whole);
      return { zoom, x: x + (zoom?.[0] ?? from) - from };
    }
    case "ArrowUp":
    case "ArrowDown": {
      const ids = ranked(scene.lines, x).flatMap(({ line }) => line.id ?? []);
      const at = ids.findIndex((id) => id === state.line) + (key === "ArrowUp" ? -1 : 1);
      return ids.length ? { line: ids[Math.max(0, Math.min(ids.length - 1, at))] } : undefined;
    }
    case "Home":
      return { x: from };
    case "End":
      return { x: to };
    case "+":
    case "=":
      return { zoom: scaled(scene.x, 1 / 2, x) };
    case "-":
      return { zoom: confined(scaled(scene.x, 2, x), whole) };
    case "0":
      return { zoom: null };
  }
}
