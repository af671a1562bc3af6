// Every version of every data set, with a glimpse of each.
import type { Dataset } from "../api/types";
import { formatBytes, formatCount, formatShare } from "../format";
import { Age } from "../ui/status";
import { pictureUrl } from "./queries";
import { addressOf, countOf, describeContents, isTiny, pageOf, trainingOn } from "./versions";

const GLIMPSES = 5;

export function DatasetTable({ datasets }: { datasets: Dataset[] }) {
  return (
    <div className="card scrolls">
      <table aria-label="Data sets" className="datasets">
        <thead>
          <tr>
            <th>Data set</th>
            <th>Contents</th>
            <th>Samples</th>
            <th className="number">Problems</th>
            <th className="number">Size</th>
            <th className="number">Added</th>
            <td />
          </tr>
        </thead>
        <tbody>
          {datasets.map((dataset) => (
            <Row key={addressOf(dataset)} dataset={dataset} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ dataset }: { dataset: Dataset }) {
  const ready = dataset.state === "ready";
  const count = Math.min(GLIMPSES, countOf(dataset));
  return (
    <tr>
      <th scope="row">
        <a className="name clip" href={pageOf(dataset)} title={addressOf(dataset)}>
          {addressOf(dataset)}
        </a>
      </th>
      <td colSpan={ready ? 1 : 2}>
        {ready ? describeContents(dataset) : <ImportState dataset={dataset} />}
        {!ready && <small className="reason">{dataset.error ?? dataset.waiting_for}</small>}
      </td>
      {ready && (
        <td className={`glimpses ${isTiny(dataset) ? "tiny" : ""}`}>
          {Array.from({ length: count }, (_, index) => (
            <img
              key={index}
              loading="lazy"
              alt=""
              src={pictureUrl(dataset, index, { size: "96" })}
            />
          ))}
        </td>
      )}
      <td className="number">{dataset.problem_count ? formatCount(dataset.problem_count) : "–"}</td>
      <td className="number">{ready ? formatBytes(dataset.size_bytes) : "–"}</td>
      <td className="number muted">
        <Age of={dataset.created_at} />
      </td>
      <td className="number">{ready && <a href={trainingOn(dataset)}>Train on it</a>}</td>
    </tr>
  );
}

export function ImportState({ dataset: { state, waiting_for, progress } }: { dataset: Dataset }) {
  if (state === "failed") return <span className="badge failed">failed</span>;
  if (waiting_for) return <span className="badge">waiting</span>;
  return <span className="badge running">importing, {formatShare(progress)}</span>;
}
