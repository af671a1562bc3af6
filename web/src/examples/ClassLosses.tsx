// Each class's mean loss over the epochs, and the classes from hardest to easiest in one of them.
import { useState } from "react";
import type { Schemas } from "../api/types";
import { formatValue } from "../format";
import { changeView } from "../shell/address";
import { moveAmongRows } from "../ui/rowKeys";
import { LossChart } from "./LossChart";
import type { Losses } from "./trace";
import type { Choice } from "./view";

const badness = (loss: Losses[number] | undefined) =>
  typeof loss === "string" ? Number.MAX_VALUE : (loss ?? -1);

export function ClassLosses(props: { record: Schemas["ClassLosses"]; choice: Choice }) {
  const { classes, epochs, losses } = props.record;
  const { epoch, label } = props.choice;
  const [pointed, setPointed] = useState<string>();
  const ranked = classes
    .map((name, place) => ({ name, loss: losses[place]?.[epochs.indexOf(epoch)] }))
    .sort((a, b) => badness(b.loss) - badness(a.loss));
  const anchor = label ?? ranked[0]?.name ?? "";
  const strong = pointed ?? anchor;
  return (
    <section className="card padded stack class-losses" aria-label="Loss by class">
      <div className="row">
        <h2>Loss by class</h2>
        <small className="clip pushed chosen-line">{strong}</small>
      </div>
      <LossChart epochs={epochs} lines={losses} strong={classes.indexOf(strong)} marked={epoch} />
      <div className="scrolls row-list">
        <table aria-label="Loss by class" className="dense">
          <thead>
            <tr>
              <th>Label</th>
              <th className="number">Mean in epoch {epoch}</th>
            </tr>
          </thead>
          <tbody
            onKeyDown={moveAmongRows}
            onPointerLeave={() => setPointed(undefined)}
            onBlur={() => setPointed(undefined)}
          >
            {ranked.map(({ name, loss }) => (
              <tr
                key={name}
                aria-current={name === label}
                onPointerEnter={() => setPointed(name)}
                onFocus={() => setPointed(name)}
                onClick={() => changeView({ label: name === label ? null : name })}
              >
                <th scope="row">
                  <button className="link clip" title={name} tabIndex={name === anchor ? 0 : -1}>
                    {name}
                  </button>
                </th>
                <td className="number">{formatValue(loss)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
