// Which variables a run's `init` loaded, and why the others started afresh.
import { useQuery } from "@tanstack/react-query";
import { api, ofRun, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { formatCount, plural } from "../format";
import { Pairs } from "../ui/Pairs";

export function WarmStart({ run }: { run: Run }) {
  const { data } = useQuery({
    queryKey: ["run", run.id, "warm-start"],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{id}/warm-start", ofRun(run.id))),
    // The report comes with an attempt's environment.
    enabled: Boolean(run.spec?.init && (run.parent ?? run.attempts.some((a) => a.environment))),
  });
  if (!data) return null;
  const { origin, loaded, fresh, unused } = data;
  return (
    <section className="card padded" aria-label="Starting weights">
      <h2>Starting weights</h2>
      <p>
        Loaded {formatCount(loaded.length)} of {plural(loaded.length + fresh.length, "variable")}{" "}
        from {origin}.
      </p>
      <Folded title="Started afresh" open pairs={fresh.map((one) => [one.name, one.message])} />
      <Folded title="Loaded" pairs={loaded.map((one) => [one.name, one.source])} />
      <Folded title="In the file, and not used" pairs={unused.map((name) => [name, ""])} />
    </section>
  );
}

const MOST_UNFOLDED = 10;

function Folded(props: { title: string; pairs: [string, string][]; open?: boolean }) {
  const { title, pairs, open } = props;
  if (!pairs.length) return null;
  return (
    <details open={open && pairs.length <= MOST_UNFOLDED}>
      <summary>
        {title} ({formatCount(pairs.length)})
      </summary>
      <Pairs pairs={pairs} />
    </details>
  );
}
