// Each scan with the size of its structures and its mask, or with the reason why it has none.
import type { Schemas } from "../api/types";
import { formatCount, formatValue } from "../format";
import { Sentence } from "../ui/Sentence";
import { type Item, type Prediction, predictionUrl } from "./queries";

export function Masks({ prediction, items }: { prediction: Prediction; items: Item[] }) {
  return (
    <ul className="segmented" aria-label="Results">
      {items.map(({ index, source, error, warnings, shape, structures }) => (
        <li key={index} className="card padded stack">
          <div className="row">
            <span className="strong">{source}</span>
            {shape && <span className="muted">{shape.join("×")} voxels</span>}
            {!error && (
              <a
                className="button pushed"
                href={predictionUrl(prediction, `items/${index}/mask.nii.gz`)}
                download
              >
                Download mask
              </a>
            )}
          </div>
          {(error ? [error] : warnings).map((text) => (
            <p key={text} className={`notice ${error ? "bad" : "warning"}`}>
              <Sentence text={text} />
            </p>
          ))}
          {!error && <Structures source={source} structures={structures} />}
        </li>
      ))}
    </ul>
  );
}

function Structures(props: { source: string; structures: Schemas["Structure"][] }) {
  return (
    <div className="scrolls" tabIndex={0}>
      <table aria-label={`Structures in ${props.source}`} className="dense">
        <thead>
          <tr>
            <th>Structure</th>
            <th className="number">Volume, ml</th>
            <th className="number">Voxels</th>
            <th className="number">Value in the mask</th>
            <th className="number">Largest axial section, mm</th>
          </tr>
        </thead>
        <tbody>
          {props.structures.map(({ name, value, voxels, volume_ml, section }) => (
            <tr key={value}>
              <th scope="row" title={name}>
                <span className="clip">{name}</span>
              </th>
              <td className="number strong">{formatValue(volume_ml)}</td>
              <td className="number">{formatCount(voxels)}</td>
              <td className="number">{value}</td>
              <td className="number">
                {section
                  ? `${section.rectangle.width.toFixed(1)} × ${section.rectangle.height.toFixed(1)}`
                  : "not found"}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
