// One run: its heading, and a tab for each view of it.
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { every } from "../api/cache";
import { api, ofRun, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { CasesTab } from "../cases/CasesTab";
import { ChartsTab } from "../charts/ChartsTab";
import { CheckpointsTab } from "../checkpoints/CheckpointsTab";
import { ConfusionTab } from "../confusion/ConfusionTab";
import { ExamplesTab } from "../examples/ExamplesTab";
import { FilesTab } from "../files/FilesTab";
import { useFiles } from "../files/queries";
import { FindingsPanel } from "../findings/FindingsPanel";
import { LayersTab } from "../layers/LayersTab";
import { LogTab } from "../log/LogTab";
import { useTitle } from "../shell/address";
import { Loaded } from "../ui/states";
import { DetailsTab } from "./DetailsTab";
import { useLiveRun } from "./live";
import { useHasLayers, useReportedEpochs } from "./reported";
import { RunHeading } from "./RunHeading";
import { isSegmenter } from "./task";

const always = () => true;
const isQueued = (run: Run) => run.kind === "queued";
const isClassifier = (run: Run) => isQueued(run) && !isSegmenter(run);

const CHARTS = { path: "", label: "Charts", View: ChartsTab, suits: always };
const TABS = [
  CHARTS,
  { path: "cases", label: "Cases", View: CasesTab, suits: isSegmenter },
  { path: "confusion", label: "Confusion", View: ConfusionTab, suits: isQueued },
  { path: "examples", label: "Examples", View: ExamplesTab, suits: isClassifier },
  { path: "layers", label: "Layers", View: LayersTab, suits: isQueued },
  { path: "checkpoints", label: "Checkpoints", View: CheckpointsTab, suits: isQueued },
  { path: "files", label: "Files", View: FilesTab, suits: () => false },
  { path: "log", label: "Log", View: LogTab, suits: isQueued },
  { path: "details", label: "Details", View: DetailsTab, suits: always },
];

export function RunPage({ id, tab }: { id: string; tab?: string }) {
  // Polled as well as streamed: no event tells of a new name or a new reason to wait.
  const run = useQuery({
    queryKey: ["run", id],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{id}", ofRun(id))),
    refetchInterval: every(3000),
  });
  const fullId = run.data?.id ?? id;
  useEffect(() => {
    if (fullId !== id) location.replace(location.hash.replace(id, fullId));
  }, [id, fullId]);
  useTitle(run.data?.name ?? "Run");

  return (
    <Loaded query={run} what="the run" remedy={<a href="#/">Go to the runs</a>}>
      {(data) => fullId === id && <LiveRun run={data} tab={tab} />}
    </Loaded>
  );
}

function LiveRun({ run, tab }: { run: Run; tab?: string }) {
  useLiveRun(run);
  const reported: Record<string, boolean | undefined> = {
    confusion: Boolean(useReportedEpochs(run).data?.length),
    layers: useHasLayers(run).data,
    files: Boolean(useFiles(run).data?.length),
  };
  const tabs = TABS.filter(({ path, suits }) => suits(run) || reported[path]);
  const shown = tabs.find(({ path }) => path === tab) ?? CHARTS;
  return (
    <>
      <RunHeading run={run} />
      {isQueued(run) && <FindingsPanel run={run} folded={shown !== CHARTS} />}
      <nav aria-label="Run" className="tabs underlined">
        {tabs.map(({ path, label }) => (
          <a
            key={path}
            href={`#/runs/${run.id}${path && "/"}${path}`}
            aria-current={path === shown.path && "page"}
          >
            {label}
          </a>
        ))}
      </nav>
      <shown.View run={run} />
    </>
  );
}
