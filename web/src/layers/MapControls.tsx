// Choose what the heat map shows.
import type { WeightStats } from "../api/types";
import { changeView, useAddress } from "../shell/address";
import { KIND_NAMES, measured, type Statistic } from "./statistics";

interface Props {
  layout: WeightStats;
  statistic: Statistic;
  hasVectors: boolean;
  /** A cell stands for several readings. */
  hasStretches: boolean;
}

export function MapControls({ layout, statistic, hasVectors, hasStretches }: Props) {
  return (
    <>
      <select
        aria-label="Statistic"
        value={statistic.key}
        onChange={({ target }) => changeView({ statistic: target.value })}
      >
        {KIND_NAMES.filter((kind) => measured(layout, kind).length).map((kind) => (
          <optgroup key={kind} label={`${kind}s`}>
            {measured(layout, kind).map(({ key, label }) => (
              <option key={key} value={key}>
                {label}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
      {hasVectors && <Switch name="vectors" label="Biases and batch norm" />}
      {hasStretches && <Switch name="peaks" label="Show peaks" />}
    </>
  );
}

function Switch({ name, label }: { name: string; label: string }) {
  const on = useAddress().query.has(name);
  return (
    <label>
      <input type="checkbox" checked={on} onChange={() => changeView({ [name]: on ? null : 1 })} />
      {label}
    </label>
  );
}
