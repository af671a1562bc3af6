// Which layers stand out, one of them in full, and all of them in tables.
import { useRef, useState } from "react";
import { runUrl } from "../api/client";
import type { Finding, Run, WeightStats } from "../api/types";
import { useFindings } from "../findings/queries";
import { formatCadence, formatCount } from "../format";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { resolve } from "./choice";
import { LayerDetail } from "./LayerDetail";
import { LayerTable } from "./LayerTable";
import { profile, recentSteps } from "./profile";
import { ProfileCard } from "./ProfileCard";
import { useOverview } from "./queries";
import { DEAD, GRADIENT, NORM, RATIO } from "./statistics";

const COMPARED = [
  ["Tensor", GRADIENT],
  ["Tensor", RATIO],
  ["Activation", DEAD],
] as const;

const WITHOUT_GRADIENTS = [
  ["Tensor", RATIO],
  ["Tensor", { ...NORM, log: true }],
] as const;

export function LayersTab({ run }: { run: Run }) {
  const findings = useFindings(run.id).data?.filter(({ cleared_step }) => cleared_step === null);
  return (
    <Loaded query={useOverview(run)} what="the layers">
      {(stats) =>
        stats.count ? (
          <Layers run={run} stats={stats} findings={findings ?? []} />
        ) : (
          <NotYet
            run={run}
            what="layer statistics"
            when={`after the first ${formatCadence(run.spec?.watch.every_steps ?? 0)}`}
          />
        )
      }
    </Loaded>
  );
}

function Layers({ run, stats, findings }: { run: Run; stats: WeightStats; findings: Finding[] }) {
  const compared = GRADIENT.key in stats.statistics ? COMPARED : WITHOUT_GRADIENTS;
  const profiles = compared.flatMap(([kind, statistic]) => {
    const found = profile(stats, kind, statistic);
    return found ? [{ statistic, profile: found }] : [];
  });
  // Held, or the charts would change layers under the reader at each reading of a live run.
  const [outlier] = useState(profiles[0]?.profile.outlier.name);
  const asked = useAddress().query.get("layer");
  const candidates = [
    asked,
    ...findings.flatMap(({ layers }) => layers),
    outlier,
    stats.param_names[0],
  ];
  const chosen = candidates.map((name) => name && resolve(stats, name)).find(Boolean) || undefined;

  const detail = useRef<HTMLDivElement>(null);
  const onChoose = (layer: string) => {
    changeView({ layer });
    detail.current?.scrollIntoView({ block: "nearest" });
  };
  const choice = { chosen: chosen?.name, onChoose };
  const recent = recentSteps(stats).map(formatCount);
  return (
    <>
      <div className="row toolbar">
        <p className="muted">
          {run.spec
            ? `Read every ${formatCadence(run.spec.watch.every_steps)}`
            : "As the script reported them"}
          . The bars go from input to output, and show{" "}
          {recent.length > 1 ? `the median over steps ${recent[0] ?? ""} to` : "step"}{" "}
          {recent.at(-1)}.
        </p>
        <a className="button pushed" href={runUrl(run.id, "weight-stats.h5")} download>
          Download weight-stats.h5
        </a>
      </div>
      <div className="profiles">
        {profiles.map((one) => (
          <ProfileCard key={one.statistic.key} {...one} {...choice} />
        ))}
      </div>
      {asked && !resolve(stats, asked) && (
        <p className="notice">
          <code>{asked}</code> has no statistics. Only trainable tensors and activations within{" "}
          <code>watch.layers</code> do.
        </p>
      )}
      {chosen && (
        <LayerDetail ref={detail} run={run} overview={stats} chosen={chosen} onChoose={onChoose} />
      )}
      <LayerTable kind="Tensor" stats={stats} findings={findings} {...choice} />
      <LayerTable kind="Activation" stats={stats} findings={findings} {...choice} />
    </>
  );
}
