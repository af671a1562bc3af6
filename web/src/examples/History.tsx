// An example's picture beside its loss and prediction in each epoch.
import type { Schemas } from "../api/types";
import { formatProbability, formatValue } from "../format";
import { LossChart } from "./LossChart";
import { Picture } from "./Picture";
import { Prediction } from "./Prediction";
import { SPLITS } from "./view";

type Recorded = Schemas["ExampleHistory"];

const [SIDE, LIKELIEST] = [320, 4];

export function History({ id, history, epoch }: { id: string; history: Recorded; epoch?: number }) {
  const { index, source, split, label, epochs } = history;
  const shown = epochs.findLast((one) => one.epoch <= (epoch ?? Infinity)) ?? epochs[0];
  return (
    <div className="example-history">
      <div className="stack">
        <Picture key={index} id={id} index={index} side={SIDE} alt={source} />
        <p>
          <span className="muted">
            {SPLITS[split]} example {index}, labelled
          </span>{" "}
          <span className="strong">{label}</span>
        </p>
        {shown && <Likeliest history={history} shown={shown} />}
      </div>
      {shown ? (
        <div className="stack">
          <h3>Loss by epoch</h3>
          <LossChart
            epochs={epochs.map((one) => one.epoch)}
            lines={[epochs.map(({ loss }) => loss)]}
            strong={0}
            marked={shown.epoch}
          />
          <Epochs history={history} marked={shown.epoch} />
          <small className="muted">
            A mean margin far below zero suggests a wrong label.
            {split === "train" && " Training figures include augmentation and dropout."}
          </small>
        </div>
      ) : (
        <p className="muted">No epoch has recorded this example, so it has no history.</p>
      )}
    </div>
  );
}

/** The label is listed however unlikely it is. */
function Likeliest({ history, shown }: { history: Recorded; shown: Recorded["epochs"][number] }) {
  const { classes, label } = history;
  const ranked = shown.probabilities
    ?.map((probability, place) => ({ name: classes[place], probability }))
    .sort((a, b) => Number(b.probability) - Number(a.probability))
    .filter(({ name }, rank) => rank < LIKELIEST || name === label);
  if (!ranked) return null;
  return (
    <section className="likeliest" aria-label="Probabilities">
      <h3>Probabilities in epoch {shown.epoch}</h3>
      {ranked.map(({ name, probability }) => (
        <div key={name} className={name === label ? "succeeded strong" : ""}>
          <span className="clip" title={name}>
            {name}
          </span>
          <progress aria-hidden="true" value={Number(probability) || 0} />
          <output className="number">{formatProbability(probability)}</output>
        </div>
      ))}
    </section>
  );
}

function Epochs({ history: { label, epochs }, marked }: { history: Recorded; marked: number }) {
  return (
    <div className="card scrolls row-list" tabIndex={0} role="group" aria-label="Each epoch">
      <table aria-label="History" className="dense">
        <thead>
          <tr>
            <th>Epoch</th>
            <th>Prediction</th>
            <th className="number">Loss</th>
            <th className="number">Mean margin</th>
          </tr>
        </thead>
        <tbody>
          {epochs.toReversed().map((row) => (
            <tr key={row.epoch} aria-current={row.epoch === marked}>
              <th scope="row">{row.epoch}</th>
              <td>
                <Prediction label={label} {...row} />
              </td>
              <td className="number">{formatValue(row.loss)}</td>
              <td className="number">{formatValue(row.mean_margin)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
