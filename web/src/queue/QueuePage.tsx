// Who waits and why, and who holds which device.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, SERVER, unwrap } from "../api/client";
import { useTitle } from "../shell/address";
import { Empty, Loaded } from "../ui/states";
import "../styles/queue.css";
import { Age } from "../ui/status";
import { JobName } from "./JobName";
import { WorkerCard } from "./WorkerCard";
import { readWorkers } from "./workers";

/** Only for their progress, so without their summaries and params. */
const TRAINING = { filter: "kind = 'queued' and state = 'running'", fields: "tags" };

async function readQueue() {
  const [queue, workers, runs] = await Promise.all([
    allPages((query) => unwrap(api.GET("/api/v1/queue", { params: { query } }))),
    readWorkers(),
    allPages((page) =>
      unwrap(api.GET("/api/v1/runs", { params: { query: { ...page, ...TRAINING } } })),
    ),
  ]);
  return { queue, workers, runs };
}

export function QueuePage() {
  const query = useQuery({ queryKey: ["queue"], queryFn: readQueue, refetchInterval: every(2000) });
  useTitle("Queue");
  return (
    <Loaded query={query} what="the queue">
      {({ queue, workers, runs }) => (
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
                      <td className="number">
                        {job.machines > 1 ? `${job.machines} × ${job.towers}` : job.towers}
                      </td>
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
            <p className="card padded">
              Nothing is waiting. <a href="#/new">Queue a run</a>
            </p>
          )}
          <h2>Workers</h2>
          {workers.length ? (
            workers
              .toSorted((a, b) => Number(b.online) - Number(a.online))
              .map((worker) => <WorkerCard key={worker.id} worker={worker} runs={runs} />)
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
