// Who waits and why, and who holds which device.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, SERVER, unwrap } from "../api/client";
import type { Worker } from "../api/types";
import { formatBytes, plural } from "../format";
import { useTitle } from "../shell/address";
import { Empty, Loaded } from "../ui/states";
import { Age } from "../ui/status";

async function readQueue() {
  const [queue, workers] = await Promise.all([
    allPages((query) => unwrap(api.GET("/api/v1/queue", { params: { query } }))),
    allPages((query) => unwrap(api.GET("/api/v1/workers", { params: { query } }))),
  ]);
  return { queue, workers };
}

export function QueuePage() {
  const query = useQuery({ queryKey: ["queue"], queryFn: readQueue, refetchInterval: every(2000) });
  useTitle("Queue");
  return (
    <Loaded query={query} what="the queue">
      {({ queue, workers }) => (
        <>
          <h1>Queue</h1>
          {queue.length ? (
            <div className="card scrolls">
              <table aria-label="Queue">
                <thead>
                  <tr>
                    <th>Job, in order</th>
                    <th>Why it waits</th>
                    <th>Submitter</th>
                    <th className="number">Towers</th>
                    <th className="number">Priority</th>
                    <th className="number">Queued</th>
                  </tr>
                </thead>
                <tbody>
                  {queue.map((job, place) => (
                    <tr key={job.id ?? job.run ?? place}>
                      <th scope="row">
                        <JobName job={job} />
                      </th>
                      <td className="wraps">{job.reason}</td>
                      <td>
                        <span className="clip">{job.submitter ?? "–"}</span>
                      </td>
                      <td className="number">{job.towers}</td>
                      <td className="number">{job.priority}</td>
                      <td className="number muted">
                        <Age of={job.since} />
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          ) : (
            <Empty title="Nothing is waiting">
              <p>
                Queue a run with <code>towerwatch submit</code>.
              </p>
            </Empty>
          )}
          <h2>Workers</h2>
          {workers.length ? (
            <div className="grid">
              {workers.map((worker) => (
                <WorkerCard key={worker.id} worker={worker} />
              ))}
            </div>
          ) : (
            <Empty title="No worker has connected">
              <p>Queued runs wait until one does. On the machine that should train, run:</p>
              <pre>towerwatch worker --server {SERVER}</pre>
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}

type Job = Pick<Worker["jobs"][number], "kind" | "run" | "name">;

const LEAD_IN: Record<Job["kind"], string> = {
  import: "Import of ",
  train: "",
  predict: "Prediction with ",
  evaluate: "Evaluation of ",
};

function JobName({ job }: { job: Job }) {
  const title = LEAD_IN[job.kind] + job.name;
  if (!job.run) return <span className="clip">{title}</span>;
  return (
    <a className="clip name" href={`#/runs/${job.run}`} title={title}>
      {title}
    </a>
  );
}

function WorkerCard({ worker }: { worker: Worker }) {
  const onCpu = worker.jobs.filter((job) => !job.gpus.length);
  return (
    <section className="card padded" aria-label={worker.name}>
      <div className="row">
        <h3 className="clip">{worker.name}</h3>
        <span className={`badge ${worker.online ? "succeeded" : "lost"}`}>
          {worker.online ? "online" : "offline"}
        </span>
        {!worker.online && (
          <span className="muted">
            last seen <Age of={worker.last_seen_at} />
          </span>
        )}
      </div>
      {worker.unavailable && <p>It takes no jobs: {worker.unavailable}</p>}
      <dl className="pairs">
        {worker.gpus.map((gpu) => {
          const holder = worker.jobs.find((job) => job.gpus.includes(gpu.index));
          return (
            <div key={gpu.index}>
              <dt>
                GPU {gpu.index} · {gpu.name}, {formatBytes(gpu.memory_bytes)}
              </dt>
              <dd>{holder ? <JobName job={holder} /> : (gpu.unavailable ?? "free")}</dd>
            </div>
          );
        })}
        <div>
          <dt>CPU · {plural(worker.cpu_slots, "training slot")}</dt>
          <dd>{onCpu.length ? onCpu.map((job, n) => <JobName key={n} job={job} />) : "free"}</dd>
        </div>
        {worker.data_roots.length > 0 && (
          <div>
            <dt>Data roots</dt>
            <dd>{worker.data_roots.join(", ")}</dd>
          </div>
        )}
        {worker.models.length > 0 && (
          <div>
            <dt>Plug-in models</dt>
            <dd>{worker.models.join(", ")}</dd>
          </div>
        )}
      </dl>
    </section>
  );
}
