// A dot for each run: one of its params across, and one of its scores up.
import { pointsAt, useCursor } from "../charts/cursor";
import { Swatch } from "../charts/Legend";
import { formatValue, plural } from "../format";
import { own } from "../list/columns";
import { scoreOf, settingTexts, type Statistic } from "./differences";
import { numericScale, paramScale } from "./scales";
import { type Entry, useSelection } from "./selection";

interface Props {
  entries: Entry[];
  param: string;
  metric: string;
  statistic: Statistic;
}

type Dot = Entry & { setting: unknown; score?: number };

const TICKS = 6;
const MOST_LABELS = 12;
const percent = (share: number) => `${share * 100}%`;

export function Scatter({ entries, param, metric, statistic }: Props) {
  const all = entries.map((entry) => ({
    ...entry,
    setting: own(entry.run.params, param),
    score: scoreOf(entry.run, metric, statistic),
  }));
  const having = all.filter(({ setting }) => setting !== undefined);
  const dots = having.filter(({ score }) => Number.isFinite(score));
  const settings = dots.map(({ setting }) => setting);
  const scores = dots.map(({ score = 0 }) => score);
  const [x, y] = [paramScale(settings, TICKS), numericScale(scores, TICKS)];
  const every = Math.ceil(x.ticks.length / MOST_LABELS);
  const labelled = x.ticks.filter((_, n) => n % every === 0);
  const notes = [
    x.kind === "log" && `${param} is on a log scale.`,
    y.kind === "log" && `${metric} is on a log scale.`,
    having.length < all.length &&
      `Left out: ${plural(all.length - having.length, "run")} with no ${param}.`,
    dots.length < having.length &&
      `Left out: ${plural(having.length - dots.length, "run")} with no finite ${metric}.`,
  ];

  return (
    <>
      {dots.length ? (
        <div className="dots">
          {y.ticks.map(({ place, label }) => (
            <div key={place} className="y-tick" style={{ bottom: percent(place) }}>
              <span>{label}</span>
            </div>
          ))}
          {labelled.map(({ place, label }) => (
            <div
              key={place}
              className="x-tick"
              style={{ left: percent(place), width: percent(1 / labelled.length) }}
            >
              <span title={label}>{label}</span>
            </div>
          ))}
          <Dots dots={dots} xs={x.places} ys={y.places} />
        </div>
      ) : (
        <p className="loading">No run has both. Choose another param or metric.</p>
      )}
      <ul className="legend">
        <Reading dots={dots} />
        <li className="muted caveat">{notes.filter(Boolean).join(" ")}</li>
      </ul>
    </>
  );
}

const reading = ({ score, setting }: Dot) =>
  `${formatValue(score)} at ${settingTexts([setting]).join()}`;

function Dots({ dots, xs, ys }: { dots: Dot[]; xs: number[]; ys: number[] }) {
  const [{ line: pointed }, { pinned }] = [useCursor(), useSelection()];
  return dots.map((dot, n) => (
    <a
      key={dot.run.id}
      href={`#/runs/${dot.run.id}`}
      aria-label={`${dot.label}: ${reading(dot)}`}
      className={dot.run.id === pointed || dot.run.id === pinned ? "ringed" : undefined}
      style={{
        left: percent(xs[n] ?? 0),
        bottom: percent(ys[n] ?? 0),
        background: `var(--${dot.pen.colour})`,
      }}
      {...pointsAt(dot.run.id)}
    />
  ));
}

function Reading({ dots }: { dots: Dot[] }) {
  const { pinned } = useSelection();
  const { line: pointed = pinned } = useCursor();
  const dot = dots.find(({ run }) => run.id === pointed);
  if (!dot) return <li className="muted">Point at a dot to read it, and click to open its run.</li>;
  return (
    <li>
      <Swatch pen={dot.pen} />
      <span className="clip">{dot.label}</span> <b>{reading(dot)}</b>
    </li>
  );
}
