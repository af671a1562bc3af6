// Each picture with its likeliest classes, or with the reason why it has none.
import type { CSSProperties } from "react";
import { formatProbability } from "../format";
import { Sentence } from "../ui/Sentence";
import type { Item, Prediction } from "./queries";
import { MOST_PICTURES, useThumbnails } from "./thumbnails";

export function Pictures({ prediction, items }: { prediction: Prediction; items: Item[] }) {
  const thumbnails = useThumbnails(prediction.id);
  const unpictured = items.some(({ source, error }) => !error && thumbnails?.has(source) === false);
  return (
    <>
      <ul className="predicted" aria-label="Results">
        {items.map(({ index, source, error, top }) => (
          <li key={index} className="card">
            {thumbnails?.has(source) && <img src={thumbnails.get(source)} alt="" />}
            <p className="muted clip" title={source}>
              {source}
            </p>
            {error ? (
              <p className="notice bad">
                <Sentence text={error} />
              </p>
            ) : (
              <dl>
                {top.map((one) => (
                  <Likelihood key={one.label} {...one} />
                ))}
              </dl>
            )}
          </li>
        ))}
      </ul>
      {unpictured && (
        <small className="muted">
          The server does not keep the files. Only the browser that they were dropped in can show
          them: the first {MOST_PICTURES}, and none from an archive.
        </small>
      )}
    </>
  );
}

function Likelihood({ label, probability }: Item["top"][number]) {
  const share = typeof probability === "number" ? probability : 0;
  return (
    <div style={{ "--share": `${100 * share}%` } as CSSProperties}>
      <dt className="clip" title={label}>
        {label}
      </dt>
      <dd>{formatProbability(probability)}</dd>
    </div>
  );
}
