// The data sets, or one of them.
import { ForWriters } from "../access/session";
import type { Dataset } from "../api/types";
import { useFields } from "../form/controls";
import { useTitle } from "../shell/address";
import { Empty, Loaded } from "../ui/states";
import { DatasetPage } from "./DatasetPage";
import { DatasetTable } from "./DatasetTable";
import { ImportForm } from "./ImportForm";
import { useDatasets } from "./queries";
import { findVersion } from "./versions";
import "../styles/datasets.css";

/** `name` is as the address has it, escapes and all. */
export function DatasetsPage({ name }: { name?: string }) {
  const listing = useDatasets();
  const wanted = name && unescaped(name);
  useTitle(wanted ?? "Data sets");
  return (
    <Loaded query={listing} what="the data sets">
      {(datasets) => {
        if (!wanted) return <Overview datasets={datasets} />;
        const dataset = findVersion(datasets, wanted);
        if (dataset) {
          const versions = datasets.filter((other) => other.name === dataset.name);
          return <DatasetPage key={dataset.version} dataset={dataset} versions={versions} />;
        }
        // One that was added a moment ago is in the list that is on its way.
        return (
          listing.isFetchedAfterMount && (
            <Empty title={`There is no data set ${wanted}`}>
              <p>It may have been deleted.</p>
              <a href="#/datasets">Go to the data sets</a>
            </Empty>
          )
        );
      }}
    </Loaded>
  );
}

function unescaped(name: string) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name; // Typed by hand, with a bare `%`.
  }
}

function Overview({ datasets }: { datasets: Dataset[] }) {
  return (
    <>
      <h1>Data sets</h1>
      <ForWriters>
        <Loaded query={useFields("dataset")} what="the form">
          {(fields) => <ImportForm fields={fields} datasets={datasets} />}
        </Loaded>
      </ForWriters>
      {datasets.length ? (
        <DatasetTable datasets={datasets} />
      ) : (
        <Empty title="There are no data sets yet">
          <p>Drop one above. The simplest is a folder with a folder of pictures for each class:</p>
          <pre>{"pets/cat/1.jpg\npets/cat/2.jpg\npets/dog/3.jpg"}</pre>
        </Empty>
      )}
    </>
  );
}
