// The runs' values at the cursor, or else at their ends: under every chart, and beside the pointer.
import { useCursor } from "../charts/cursor";
import { Swatch } from "../charts/Legend";
import { type Line, pointAt, ranked, xsOf } from "../charts/lines";
import { across, FEW_LINES, penOf, type Scene } from "../charts/scene";
import { X_AXES } from "../charts/xAxes";
import { formatValue } from "../format";

const RANKED_AT_ONCE = 7;

/** Of the chart's width. A line that ends further from the cursor has no value there. */
const REACH = 0.02;

function rankedAt(scene: Scene, x?: number) {
  const reaches = (line: Line) => {
    const [first = Infinity, last = -Infinity] = [xsOf(line)[0], xsOf(line).at(-1)];
    const slack = REACH * (scene.x[1] - scene.x[0]);
    return x === undefined || (first - slack <= x && x <= last + slack);
  };
  const there = scene.lines.filter(reaches);
  return ranked(there.length ? there : scene.lines, x);
}

function Value(props: { scene: Scene; line: Line; x?: number; role?: string; strong?: boolean }) {
  const { scene, line, x, role, strong } = props;
  const point = pointAt(line, x);
  return (
    <li className={strong ? "run-value strong" : "run-value"}>
      <Swatch pen={penOf(line)} />
      <span className="clip">{line.label}</span> {role && <span className="muted">{role}</span>}{" "}
      <b className="pushed">{point && formatValue(point.value)}</b>{" "}
      <span className="muted place">
        {point ? `at ${X_AXES[scene.axis].place(point.x)}` : "no points in this range"}
      </span>
    </li>
  );
}

/** Every run, if there are few. Otherwise the highest, the lowest and the highlighted. */
export function Values({ scene, pinned }: { scene: Scene; pinned?: string }) {
  const { x, line: pointed = pinned } = useCursor();
  if (scene.lines.length <= FEW_LINES) {
    return scene.lines.map((line) => (
      <Value key={line.id} {...{ scene, line, x }} strong={line.id === pointed} />
    ));
  }
  const numbers = rankedAt(scene, x).filter(({ value }) => !Number.isNaN(value));
  const [highest, lowest] = [numbers[0]?.line, numbers.at(-1)?.line];
  const chosen = scene.lines.find(({ id }) => id === pointed);
  // The rows keep their places when empty, or the plot above would change its height.
  return [highest, lowest, chosen].map((line, n) =>
    line ? (
      <Value key={n} {...{ scene, line, x }} role={["highest", "lowest"][n]} strong={n === 2} />
    ) : (
      <li key={n} className="run-value muted">
        {n === 2 && "Point at a line to read it, and click to keep it."}
      </li>
    ),
  );
}

/** The run that is pointed at, among those just above and below it. */
export function Ranking({ scene }: { scene: Scene }) {
  const { x = 0, line: pointed } = useCursor();
  const all = rankedAt(scene, x);
  const at = all.findIndex(({ line }) => line.id === pointed);
  const first = Math.max(0, Math.min(all.length - RANKED_AT_ONCE, at - (RANKED_AT_ONCE >> 1)));
  const side = across(scene, x) < 0.5 ? { right: 0 } : { left: 0 };
  return (
    <ul className="card legend ranking" style={side}>
      {all.slice(first, first + RANKED_AT_ONCE).map(({ line }) => (
        <Value key={line.id} {...{ scene, line, x }} strong={line.id === pointed} />
      ))}
      {all.length > RANKED_AT_ONCE && (
        <li className="muted">
          {first + 1} to {first + RANKED_AT_ONCE} of {all.length}, highest first
        </li>
      )}
    </ul>
  );
}
