// The kept checkpoints, to download, pin, fork or use.
import { useState } from "react";
import { useMayWrite } from "../access/session";
import { runUrl } from "../api/client";
import type { Checkpoint, Run } from "../api/types";
import { byImportance } from "../charts/grouping";
import { formatBytes, formatCount, formatValue } from "../format";
import { NotYet } from "../run/NotYet";
import { isHeadline } from "../run/task";
import { Failure, Loaded } from "../ui/states";
import { Age } from "../ui/status";
import { ForkDialog } from "./ForkDialog";
import { UnpinDialog, usePinning } from "./pinning";
import { useCheckpoints } from "./queries";
import { Uses } from "./Uses";

export function CheckpointsTab({ run }: { run: Run }) {
  const checkpoints = useCheckpoints(run.id);
  return (
    <Loaded query={checkpoints} what="the checkpoints">
      {(items) =>
        items.length ? (
          <>
            <CheckpointTable run={run} items={items.toReversed()} />
            <Uses run={run} checkpoints={items.toReversed()} />
          </>
        ) : (
          <NotYet run={run} what="checkpoints" when="once training starts" />
        )
      }
    </Loaded>
  );
}

function CheckpointTable({ run, items }: { run: Run; items: Checkpoint[] }) {
  const [forking, setForking] = useState<Checkpoint | null>(null);
  const [unpinning, setUnpinning] = useState<Checkpoint | null>(null);
  const pin = usePinning(run, true);
  const mayWrite = useMayWrite();
  const rule = run.spec?.checkpoints;
  const metrics = [...new Set(items.flatMap((item) => Object.keys(item.metrics)))]
    .filter((name) => isHeadline(run, name) || name === rule?.metric)
    .sort(byImportance);
  const file = (item: Checkpoint, name: string) => (
    <a href={runUrl(run.id, `checkpoints/${item.id}/${name}`)} download>
      {name}
    </a>
  );
  return (
    <>
      <div className="row toolbar">
        <p className="muted">
          The best {rule?.keep_best} by {rule?.mode === "max" ? "highest" : "lowest"} {rule?.metric}{" "}
          are kept, with the latest and any that you pin or use below. model.keras loads in stock
          Keras; card.json says how to feed it.
        </p>
      </div>
      <Failure error={pin.error} />
      <div className="card scrolls bounded">
        <table aria-label="Checkpoints">
          <thead>
            <tr>
              <th>Checkpoint</th>
              <th className="number">Step</th>
              {metrics.map((name) => (
                <th key={name} className="number">
                  {name}
                </th>
              ))}
              <th className="number">Size</th>
              <th>Saved</th>
              <th>Download</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {items.map((item) => (
              <tr key={item.id}>
                <th scope="row">
                  {item.kind === "scored" ? `Epoch ${item.epoch}` : "Resume point"}{" "}
                  {item.best && <span className="badge succeeded">best</span>}
                </th>
                <td className="number">{formatCount(item.step)}</td>
                {metrics.map((name) => (
                  <td key={name} className={`number ${name === rule?.metric ? "strong" : ""}`}>
                    {formatValue(item.metrics[name])}
                  </td>
                ))}
                <td className="number">{formatBytes(item.size)}</td>
                <td className="muted">
                  <Age of={item.created_at} />
                </td>
                <td>
                  {item.kind === "scored" ? (
                    <>
                      {file(item, "model.keras")} · {file(item, "card.json")}
                    </>
                  ) : (
                    <span className="muted">training state only</span>
                  )}
                </td>
                <td className="number">
                  <button
                    aria-pressed={item.pinned}
                    disabled={!mayWrite}
                    onClick={() => (item.pinned ? setUnpinning(item) : pin.mutate(item))}
                  >
                    {item.pinned ? "Pinned" : "Pin"}
                  </button>{" "}
                  <button disabled={!!run.deleted_at || !mayWrite} onClick={() => setForking(item)}>
                    Fork
                  </button>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {forking && <ForkDialog run={run} from={forking} onClose={() => setForking(null)} />}
      {unpinning && (
        <UnpinDialog run={run} checkpoint={unpinning} onClose={() => setUnpinning(null)} />
      )}
    </>
  );
}
