// One statistic across the model, as a bar for each layer, with the one that stands out named.
import { useState } from "react";
import { formatTick } from "../format";
import { decades, type Level, type Profile } from "./profile";
import type { Statistic } from "./statistics";

interface Props {
  statistic: Statistic;
  profile: Profile;
  chosen?: string;
  onChoose: (name: string) => void;
}

export function ProfileCard({ statistic, profile, chosen, onChoose }: Props) {
  const { label, log, format } = statistic;
  const { levels, usual, outlier } = profile;
  const [pointedAt, point] = useState<string>();
  const pointed = levels.find(({ name }) => name === pointedAt);
  const named = pointed ?? outlier;
  const [low, high] = log ? decades(levels) : [0, 1];
  const height = ({ value }: Level) =>
    Number.isFinite(value)
      ? Math.max(0, ((log ? Math.log10(value) : value) - low) / (high - low))
      : 1;
  const tick = (at: number) => (log ? formatTick(10 ** at) : `${100 * at}%`);
  const zeros = levels.filter(({ value }) => value === 0).length;
  const none = !pointed && zeros === levels.length;

  return (
    <figure className="card padded profile" aria-label={`${label} by layer`}>
      <figcaption className="row">
        <h3>{label}</h3>
        <small className="muted pushed">
          {log && zeros > 0 && `${zeros} of ${levels.length} at 0, `}median {format(usual)}
        </small>
      </figcaption>
      {/* The tables below have the same figures and choices for the keyboard. */}
      <div className="bars" aria-hidden="true" onPointerLeave={() => point(undefined)}>
        <small className="muted scale">
          <span>{tick(high)}</span>
          <span>{tick(low)}</span>
        </small>
        {levels.map((level) => (
          <span
            key={level.name}
            className="bar"
            data-named={!none && level === named}
            data-chosen={level.name === chosen}
            data-finite={Number.isFinite(level.value)}
            onPointerEnter={() => point(level.name)}
            onClick={() => onChoose(level.name)}
          >
            <i style={{ height: `${100 * height(level)}%` }} />
          </span>
        ))}
      </div>
      {none ? (
        <p className="muted">{log ? "Exactly 0 in every layer" : "None in any layer"}</p>
      ) : (
        <p className="verdict">
          <button className="link clip" title={named.name} onClick={() => onChoose(named.name)}>
            {named.name}
          </button>{" "}
          <span className="strong">{format(named.value)}</span>{" "}
          {log && <span className="muted">{against(named.value, usual)}</span>}
        </p>
      )}
    </figure>
  );
}

function against(value: number, usual: number) {
  const factor = Math.max(value / usual, usual / value);
  if (!Number.isFinite(factor)) return null;
  const times = formatTick(Number(factor.toPrecision(2)));
  return times === "1"
    ? "at the median"
    : `${times}× ${value > usual ? "above" : "below"} the median`;
}
