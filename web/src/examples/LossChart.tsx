// Losses by epoch, from zero up: any number of faint lines, and one that stands out.
import { linearTicks } from "../charts/axes";
import { formatTick } from "../format";
import { highest, type Losses, spread, trace } from "./trace";

interface Props {
  epochs: number[];
  lines: Losses[];
  /** A place in `lines`. */
  strong: number;
  marked: number;
}

/** In per cent throughout, so that it fits its box without being measured. */
export function LossChart({ epochs, lines, strong, marked }: Props) {
  const [first = 0, last = 0] = [epochs[0], epochs.at(-1)];
  const top = highest(lines);
  const [across, down] = [spread(first, last), spread(top, 0)];
  const traces = lines.map((losses) => trace(epochs.map(across), losses, down));
  const chosen = traces[strong];
  return (
    <div className="loss-chart">
      <svg role="img" aria-label="Loss by epoch">
        {linearTicks(0, top, 5).map((tick) => (
          <g key={tick}>
            <line x2="100%" y1={`${down(tick)}%`} y2={`${down(tick)}%`} />
            <text x={-8} y={`${down(tick)}%`} dy={4} textAnchor="end">
              {formatTick(tick)}
            </text>
          </g>
        ))}
        {linearTicks(first, last, 7, 1).map((tick) => (
          <text key={tick} x={`${across(tick)}%`} y="100%" dy={16} textAnchor="middle">
            {tick}
          </text>
        ))}
        <line className="marked" x1={`${across(marked)}%`} x2={`${across(marked)}%`} y2="100%" />
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <path d={traces.map(({ curve }) => curve).join("")} />
          <path className="chosen" d={chosen?.curve} />
          <path className="chosen dots" d={chosen?.dots[epochs.indexOf(marked)]} />
          <path className="non-finite" d={traces.map(({ faults }) => faults).join("")} />
        </svg>
      </svg>
    </div>
  );
}

/** The size of a word. It too is drawn from zero up, so a loss that stays high looks flat. */
export function LossCurve({ epochs, losses }: { epochs: number[]; losses: Losses }) {
  const across = spread(epochs[0] ?? 0, epochs.at(-1) ?? 0);
  const { curve, faults } = trace(epochs.map(across), losses, spread(highest([losses]), 0));
  return (
    <svg className="loss-curve" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
      <path className="chosen" d={curve} />
      {faults && <path className="non-finite" d={faults} />}
    </svg>
  );
}
