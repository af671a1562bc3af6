// One case, slice by slice, with the controls that choose the slice.
import { useEffect } from "react";
import type { Dataset, ScoredCase } from "../api/types";
import { Stepper } from "../ui/Stepper";
import { labelsOf, Toggles } from "../ui/Toggles";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { formatDice, showCase } from "./CaseTable";
import { Legend, Panels } from "./Panels";
import { useLayers } from "./queries";
import { chosenOpacity, chosenSlice, DEFAULT_OPACITY, PLANES } from "./view";

interface Props {
  id: string;
  dataset: Dataset;
  epoch: number;
  cases: ScoredCase[];
  shown: ScoredCase;
  hasMasks: boolean;
}

export function Viewer({ id, dataset, epoch, cases, shown, hasMasks }: Props) {
  const { query } = useAddress();
  const { index } = shown;
  const { plane, position, last, worst } = chosenSlice(query, shown);
  const modalities = dataset.volumes?.modalities.map(({ name }) => name) ?? [];
  const modality = modalities.find((name) => name === query.get("modality")) ?? modalities[0];
  const errors = hasMasks && query.has("errors");
  const result = errors ? "errors" : hasMasks ? "prediction" : undefined;
  const layers = useLayers(id, { epoch, index, plane, position, modality, result });
  // With the case, or a new epoch's worst would take its place under the reader's eyes.
  const go = (slice: number | null) => changeView({ case: index, slice });
  const [place, opacity] = [cases.indexOf(shown), chosenOpacity(query)];
  useArrowKeys((step) => go(Math.max(0, Math.min(last, position + step))));

  return (
    <section className="card padded stack viewer" aria-label="Slices">
      <div className="row">
        <h2 className="clip" title={shown.source}>
          {shown.source}
        </h2>
        <span className="muted">
          Dice {formatDice(shown.dice)} · {shown.shape.join(" × ")} voxels
        </span>
        <Stepper
          place={place}
          count={cases.length}
          step={(by) => showCase(cases[place + by] ?? shown)}
        />
      </div>
      <div className="row toolbar">
        <Toggles
          label="Plane"
          options={labelsOf(PLANES)}
          value={plane}
          onChange={(name) =>
            changeView({ case: index, plane: name === "axial" ? null : name, slice: null })
          }
        />
        {modalities.length > 1 && (
          <select
            aria-label="Modality"
            value={modality}
            onChange={({ target }) => changeView({ modality: target.value })}
          >
            {modalities.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        )}
        <label>
          <input
            type="checkbox"
            checked={errors}
            disabled={!hasMasks}
            onChange={() => changeView({ errors: errors ? null : 1 })}
          />
          Show errors
        </label>
        <label>
          Opacity
          <input
            type="range"
            step={10}
            value={opacity}
            onChange={({ target: { valueAsNumber: wanted } }) =>
              changeView({ opacity: wanted === DEFAULT_OPACITY ? null : wanted })
            }
          />
        </label>
      </div>
      <div className="row toolbar">
        <label className="scrubber" title="The left and right arrow keys move it too">
          Slice
          <input
            type="range"
            max={last}
            value={position}
            onChange={({ target }) => go(target.valueAsNumber)}
          />
        </label>
        <span className="epoch">
          {position} of 0–{last}
        </span>
        <button onClick={() => go(null)}>Worst slice ({worst})</button>
      </div>
      <Loaded query={layers} what="the slice">
        {(data) => <Panels {...data} opacity={opacity / 100} />}
      </Loaded>
      <Legend classes={dataset.classes} errors={errors} />
    </section>
  );
}

/** Anywhere on the page, but for fields that have their own use for those keys. */
function useArrowKeys(move: (step: number) => void) {
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const target = event.target as Element;
      const taken = target.closest("input:not([type=checkbox]), select, textarea, dialog");
      if (!step || taken || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      move(step);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [move]);
}
