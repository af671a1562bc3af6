// Samples of a split: pictures of one class or of all, or each scan's fullest slice under its mask.
import type { Dataset, Schemas } from "../api/types";
import { Legend } from "../cases/Panels";
import { PLANE_NAMES, PLANES } from "../cases/view";
import { formatCount } from "../format";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { pictureUrl, useExamples } from "./queries";
import { isTiny, splitsOf } from "./versions";

const SIDE = devicePixelRatio > 1 ? "256" : "160";

export function Gallery({ dataset }: { dataset: Dataset }) {
  const { query } = useAddress();
  const { volumes, classes } = dataset;
  const oneOf = <Value extends string>(key: string, values: Value[]) =>
    values.find((value) => value === query.get(key));
  const split = oneOf("split", splitsOf(dataset)) ?? "train";
  const label = (!volumes && oneOf("label", classes)) || null;
  const modalities = volumes?.modalities.map(({ name }) => name) ?? [];
  const plane = oneOf("plane", PLANE_NAMES) ?? "axial";
  const modality = oneOf("modality", modalities) ?? modalities[0] ?? "";
  const masks = Boolean(volumes) && query.get("masks") !== "0";
  const view = { size: SIDE, ...(volumes && { plane, modality }) };
  const total = label
    ? dataset.class_counts[split]?.[classes.indexOf(label)]
    : dataset.splits[split];
  const examples = useExamples(dataset, split, label, volumes ? 24 : 48);

  const select = (key: string, name: string, value: string, options: string[][]) => (
    <select
      aria-label={name}
      value={value}
      onChange={({ target }) => changeView({ [key]: target.value })}
    >
      {options.map(([option, text = option]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
  const sample = ({ index, source, label: own }: Schemas["Example"]) => (
    <li key={index} title={source}>
      <a href={pictureUrl(dataset, index, volumes ? { plane, modality } : {})} target="_blank">
        <img loading="lazy" alt={source} src={pictureUrl(dataset, index, view)} />
        {masks && (
          <img
            loading="lazy"
            className="mask"
            alt=""
            src={pictureUrl(dataset, index, { ...view, layer: "truth" })}
          />
        )}
      </a>
      <small className="clip muted">{(!label && own) || source.split("/").at(-1)}</small>
    </li>
  );

  return (
    <section className="card padded stack gallery" aria-label="Samples">
      <div className="row">
        <h2 className="clip">Samples{label && ` of ${label}`}</h2>
        {label && (
          <button className="link" onClick={() => changeView({ label: null })}>
            Show all classes
          </button>
        )}
        <div className="row pushed">
          {volumes && (
            <label>
              <input
                type="checkbox"
                checked={masks}
                onChange={() => changeView({ masks: masks ? 0 : null })}
              />
              Masks
            </label>
          )}
          {modalities.length > 1 &&
            select(
              "modality",
              "Modality",
              modality,
              modalities.map((name) => [name]),
            )}
          {volumes &&
            select(
              "plane",
              "Plane",
              plane,
              PLANE_NAMES.map((name) => [name, PLANES[name].label]),
            )}
          <div className="row splits" role="group" aria-label="Split">
            {splitsOf(dataset).map((name) => (
              <button
                key={name}
                className="split-name"
                aria-pressed={name === split}
                onClick={() => changeView({ split: name })}
              >
                {name}
              </button>
            ))}
          </div>
        </div>
      </div>
      {masks && <Legend classes={classes} errors={false} />}
      <Loaded query={examples} what="the samples">
        {({ pages }) => {
          const items = pages.flatMap((page) => page.items);
          if (!items.length) return <p className="muted">This split has none. Try another.</p>;
          return (
            <>
              <ul className={volumes ? "scans" : isTiny(dataset) ? "tiny" : ""}>
                {items.map(sample)}
              </ul>
              <div className="row">
                <span className="muted">
                  {formatCount(items.length)} of {formatCount(total ?? 0)}
                </span>
                {examples.hasNextPage && (
                  <button onClick={() => void examples.fetchNextPage()}>Show more</button>
                )}
              </div>
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
