// A run's predictions or evaluations, of which one is open below the list.
import type { ReactNode } from "react";
import { changedAddress, useAddress } from "../shell/address";
import { Age, StateBadge } from "../ui/status";
import { type Job, type Noun, useOpenJob } from "./jobs";

interface Props<One> {
  noun: Noun;
  label: string;
  jobs: One[];
  title: (job: One) => string;
  /** Headings, each with the figure under it. */
  columns: Record<string, (job: One) => string>;
  /** What makes a new one. */
  form: ReactNode;
  children: (job: One) => ReactNode;
}

export function JobList<One extends Job>(props: Props<One>) {
  const { noun, label, jobs, title, columns, form, children } = props;
  const { hash, query } = useAddress();
  const open = useOpenJob(noun, jobs);
  return (
    <>
      <div className="halves">
        {form}
        {jobs.length > 0 && (
          <div className="card scrolls jobs">
            <table aria-label={label} className="dense">
              <thead>
                <tr>
                  <th>{label}</th>
                  <th className="number">Epoch</th>
                  {Object.keys(columns).map((heading) => (
                    <th key={heading} className="number">
                      {heading}
                    </th>
                  ))}
                  <th>State</th>
                  <th>Asked</th>
                </tr>
              </thead>
              <tbody>
                {jobs.map((job) => (
                  <tr key={job.id} aria-current={job === open}>
                    <th scope="row">
                      <a
                        className="clip"
                        title={title(job)}
                        href={changedAddress(hash, { [noun]: job.id, shown: null })}
                      >
                        {title(job)}
                      </a>
                    </th>
                    <td className="number">{job.epoch}</td>
                    {Object.entries(columns).map(([heading, figure]) => (
                      <td key={heading} className="number">
                        {figure(job)}
                      </td>
                    ))}
                    <td>
                      <StateBadge state={job.state} />
                    </td>
                    <td className="muted">
                      <Age of={job.created_at} />
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </div>
      {open
        ? children(open)
        : query.has(noun) && (
            <p className="notice">
              This run has no such {noun}; it may have been deleted. Start another
              {jobs.length > 0 && ", or open one from the list"}.
            </p>
          )}
    </>
  );
}
