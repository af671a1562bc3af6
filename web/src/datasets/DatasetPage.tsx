// One version of a data set: how its import goes, or what it holds.
import { ForWriters } from "../access/session";
import type { Dataset } from "../api/types";
import { quoted } from "../list/keys";
import { Empty } from "../ui/states";
import { Sentence } from "../ui/Sentence";
import { ClassTable } from "./ClassTable";
import { ImportState } from "./DatasetTable";
import { DeleteButton } from "./DeleteButton";
import { Facts } from "./Facts";
import { Gallery } from "./Gallery";
import { Problems } from "./Problems";
import { reopenImport } from "./retries";
import { addressOf, pageOf, trainingOn } from "./versions";

export function DatasetPage({ dataset, versions }: { dataset: Dataset; versions: Dataset[] }) {
  const { state } = dataset;
  const filter = `params.dataset = ${quoted(addressOf(dataset))}`;
  return (
    <>
      <div className="row toolbar">
        <h1>{dataset.name}</h1>
        <nav className="row versions" aria-label="Versions">
          {versions.map((other) => (
            <a
              key={other.version}
              className={`badge ${other === dataset ? "running" : ""}`}
              href={pageOf(other)}
              aria-current={other === dataset && "page"}
            >
              version {other.version}
            </a>
          ))}
        </nav>
        <div className="row pushed">
          <ForWriters>
            <DeleteButton dataset={dataset} />
          </ForWriters>
          {state === "ready" && (
            <>
              <a className="button" href={`#/?filter=${encodeURIComponent(filter)}`}>
                Its runs
              </a>
              <a className="button primary" href={trainingOn(dataset)}>
                Train on it
              </a>
            </>
          )}
        </div>
      </div>
      {state === "importing" && <Importing dataset={dataset} />}
      {state === "failed" && (
        <section className="card padded stack failure">
          <h2>The import failed</h2>
          <p role="alert">
            <Sentence text={dataset.error ?? ""} />
          </p>
          <div className="row">
            <button className="primary" onClick={() => reopenImport(dataset)}>
              Try again with other options or files
            </button>
          </div>
        </section>
      )}
      {state === "ready" && (
        <>
          <Facts dataset={dataset} />
          <div className="contents">
            <ClassTable dataset={dataset} />
            <Gallery dataset={dataset} />
          </div>
        </>
      )}
      {state !== "importing" && dataset.problem_count > 0 && <Problems dataset={dataset} />}
    </>
  );
}

function Importing({ dataset }: { dataset: Dataset }) {
  const { waiting_for: reason, progress } = dataset;
  return (
    <Empty title={reason ? "The import is waiting" : "Reading every file"}>
      <ImportState dataset={dataset} />
      {reason ? (
        <p role="status" className="why">
          <Sentence text={reason} /> <a href="#/queue">See the queue and the workers</a>.
        </p>
      ) : (
        <progress className="running importing" aria-label="Imported" value={progress} />
      )}
      <p>It goes on if you leave this page.</p>
    </Empty>
  );
}
