// All of a run's metrics, already drawn, under the controls that they share.
import { useSession } from "../access/session";
import { SERVER } from "../api/client";
import type { Run } from "../api/types";
import { NotYet } from "../run/NotYet";
import { changeView, useAddress } from "../shell/address";
import { BEARER } from "../submit/commands";
import { Empty } from "../ui/states";
import { ChartGrid } from "./ChartGrid";
import { planSections } from "./grouping";
import { MetricChart } from "./MetricChart";
import { Toolbar } from "./Toolbar";

export function ChartsTab({ run }: { run: Run }) {
  const asked = useAddress().query.get("attempt");
  const attempt = run.attempts.find(({ number }) => String(number) === asked)?.number;
  const names = Object.keys(run.summary);

  if (!names.length && run.kind === "tracked") return <FirstPoint id={run.id} />;
  if (!names.length) return <NotYet run={run} what="metrics" when="from the first training step" />;
  return (
    <>
      <Toolbar>
        {(run.attempts.length > 1 || attempt) && (
          <select
            aria-label="Attempt"
            value={attempt ?? ""}
            onChange={({ target }) => changeView({ attempt: target.value })}
          >
            <option value="">The whole run</option>
            {run.attempts.map(({ number }) => (
              <option key={number} value={number}>
                All that attempt {number} wrote
              </option>
            ))}
          </select>
        )}
        {(run.attempts.length > 1 || Boolean(run.parent?.step)) && (
          <span className="muted">Dashes mark a resume or a fork.</span>
        )}
      </Toolbar>
      <ChartGrid names={names} plan={planSections}>
        {(plan) => <MetricChart id={run.id} plan={plan} attempt={attempt} />}
      </ChartGrid>
    </>
  );
}

function FirstPoint({ id }: { id: string }) {
  const token = useSession().tokens_required ? `${BEARER} \\\n  ` : "";
  return (
    <Empty title="No metrics yet">
      <p>Charts appear here as the run’s script sends numbers:</p>
      <pre>
        {`curl ${SERVER}/api/v1/runs/${id}/metrics \\
  ${token}--json '{"series": [{"name": "loss", "steps": [1], "values": [0.9]}]}'`}
      </pre>
    </Empty>
  );
}
