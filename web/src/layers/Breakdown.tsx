// A run stops at its first NaN, which is seldom at a log point. Say what the statistics cannot.
import type { Finding, Run } from "../api/types";
import { formatCadence, formatCount } from "../format";
import { Empty } from "../ui/states";

export const isBreakdown = ({ kind, severity }: Finding) =>
  kind === "non_finite" && severity === "error";

export function BeforeFirstReading({ run, breakdown }: { run: Run; breakdown: Finding }) {
  const every = run.spec?.watch.every_steps ?? 1;
  return (
    <Empty title="The run broke down before its first reading">
      <p>
        Layers are read every {formatCadence(every)}, and a value that is not finite stopped the run
        at step {formatCount(breakdown.step)}.{" "}
        {breakdown.step > 1 && every > 1 ? (
          <>
            To see the steps that led there, <a href={`#/new?from=${run.id}`}>clone the run</a> with{" "}
            <code>watch.every_steps</code> at 1.
          </>
        ) : (
          "No step came before it. The finding above says where to look."
        )}
      </p>
    </Empty>
  );
}

export function AfterLastReading({ breakdown }: { breakdown: Finding }) {
  return (
    <p className="notice bad">
      The run broke down at step {formatCount(breakdown.step)}, after the last reading here. It
      began in <code>{breakdown.layers[0]}</code>.
    </p>
  );
}
