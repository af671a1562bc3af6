// A worker, with a tile for each device that says who holds it.
import type { ReactNode } from "react";
import type { RunBrief, Worker } from "../api/types";
import { formatBytes, plural } from "../format";
import { Age, Progress } from "../ui/status";
import { JobName } from "./JobName";

export function WorkerCard({ worker, runs }: { worker: Worker; runs: RunBrief[] }) {
  const idle = !worker.online ? "Offline" : worker.unavailable ? "Takes no jobs" : undefined;
  return (
    <section className="card padded stack" aria-label={worker.name}>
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
      {worker.unavailable && (
        <p className="notice warning">It takes no jobs: {worker.unavailable}</p>
      )}
      <dl className="devices">
        {worker.gpus.map((gpu) => (
          <Device
            key={gpu.index}
            runs={runs}
            jobs={worker.jobs.filter((job) => job.gpus.includes(gpu.index))}
            unusable={gpu.unavailable ?? idle}
          >
            <b>GPU {gpu.index}</b> {gpu.name}, {formatBytes(gpu.memory_bytes)}
          </Device>
        ))}
        <Device runs={runs} jobs={worker.jobs.filter((job) => !job.gpus.length)} unusable={idle}>
          <b>CPU</b> {plural(worker.cpu_slots, "training slot")}
        </Device>
      </dl>
      {worker.data_roots.length > 0 && (
        <p className="muted">Data roots: {worker.data_roots.join(", ")}</p>
      )}
      {worker.peer_address && <p className="muted">Peer address: {worker.peer_address}</p>}
      {worker.models.length > 0 && (
        <p className="muted">Plug-in models: {worker.models.join(", ")}</p>
      )}
    </section>
  );
}

interface DeviceProps {
  jobs: Worker["jobs"];
  runs: RunBrief[];
  /** Why it is not free, though no job holds it. */
  unusable?: string;
  children: ReactNode;
}

function Device({ jobs, runs, unusable, children }: DeviceProps) {
  return (
    <div className={jobs.length ? "running" : unusable ? "warning" : ""}>
      <dt>{children}</dt>
      {jobs.map((job) => {
        const run = job.kind === "train" && runs.find(({ id }) => id === job.run);
        return (
          <dd key={job.id ?? job.run ?? job.name}>
            <JobName job={job} />
            {run && <Progress run={run} />}
            <small className="muted">
              {job.submitter ? `${job.submitter}, started` : "Started"} <Age of={job.since} />
            </small>
          </dd>
        );
      })}
      {!jobs.length && <dd>{unusable ?? "Free"}</dd>}
    </div>
  );
}
