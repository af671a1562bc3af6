// One run: its heading, and a tab for each view of it.
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { every } from "../api/cache";
import { api, ofRun, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { ChartsTab } from "../charts/ChartsTab";
import { CheckpointsTab } from "../checkpoints/CheckpointsTab";
import { ConfusionTab } from "../confusion/ConfusionTab";
import { LayersTab } from "../layers/LayersTab";
import { LogTab } from "../log/LogTab";
import { useTitle } from "../shell/address";
import { Loaded } from "../ui/states";
import { DetailsTab } from "./DetailsTab";
import { useLiveRun } from "./live";
import { RunHeading } from "./RunHeading";

const CHARTS = { path: "", label: "Charts", View: ChartsTab, tracked: true };
const TABS = [
  CHARTS,
  { path: "confusion", label: "Confusion", View: ConfusionTab, tracked: false },
  { path: "layers", label: "Layers", View: LayersTab, tracked: false },
  { path: "checkpoints", label: "Checkpoints", View: CheckpointsTab, tracked: false },
  { path: "log", label: "Log", View: LogTab, tracked: false },
  { path: "details", label: "Details", View: DetailsTab, tracked: true },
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
  const tabs = TABS.filter(({ tracked }) => tracked || run.kind === "queued");
  const shown = tabs.find(({ path }) => path === tab) ?? CHARTS;
  return (
    <>
      <RunHeading run={run} />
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
