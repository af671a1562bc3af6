// The controls that all the charts of a page share.
import type { ReactNode } from "react";
import { changeView, useAddress } from "../shell/address";
import { SearchBox } from "../ui/SearchBox";
import { labelsOf, Toggles } from "../ui/Toggles";
import { KEY_HELP } from "./keys";
import { useChartView } from "./view";
import { X_AXES } from "./xAxes";

export function Toolbar({ children }: { children?: ReactNode }) {
  const { query } = useAddress();
  const { axis, smoothing, log, zoom, onZoom } = useChartView();
  return (
    <div className="row toolbar chart-controls">
      <SearchBox
        aria-label="Find a metric"
        placeholder="Find a metric"
        value={query.get("q") ?? ""}
        onCommit={(q) => changeView({ q })}
      />
      <Toggles
        label="X axis"
        options={labelsOf(X_AXES)}
        value={axis}
        onChange={(name) =>
          changeView({ x: name === "step" ? null : name, [X_AXES[axis].key]: null })
        }
      />
      <label>
        Smoothing
        <input
          type="range"
          max={0.99}
          step={0.01}
          value={smoothing}
          onChange={({ target }) => changeView({ smooth: target.valueAsNumber || null })}
        />
      </label>
      <label>
        <input type="checkbox" checked={log} onChange={() => changeView({ log: log ? null : 1 })} />
        Log scale
      </label>
      {children}
      <span className="muted pushed">
        {zoom ? X_AXES[axis].stretch(zoom) : "Drag across a chart to zoom."}
      </span>
      {zoom && <button onClick={() => onZoom(null)}>Reset zoom</button>}
      <p className="card key-help" aria-hidden="true">
        {KEY_HELP}
      </p>
    </div>
  );
}
