// What predictions and evaluations share: each is a job that puts one checkpoint to work.
import { useQuery } from "@tanstack/react-query";
import { cache, every } from "../api/cache";
import { allPages } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { changeView, useAddress } from "../shell/address";

export type Job = Schemas["Prediction"] | Schemas["Evaluation"];

/** Also the key under which the address names the one that is open. */
export type Noun = "prediction" | "evaluation";

export const isUnfinished = ({ ended_at }: Job) => ended_at === null;

const keyOf = (run: string, noun: Noun) => ["run", run, `${noun}s`];

/** Newest first. They are polled, because no event of the run tells of them. */
export const useJobs = <One extends Job>(
  run: Run,
  noun: Noun,
  read: Parameters<typeof allPages<One>>[0],
) =>
  useQuery({
    queryKey: keyOf(run.id, noun),
    queryFn: () => allPages(read),
    refetchInterval: (query) => every(query.state.data?.some(isUnfinished) ? 1000 : 15_000)(query),
  });

/** The one that the address names, or else the newest. */
export function useOpenJob<One extends Job>(noun: Noun, jobs: One[]) {
  const asked = useAddress().query.get(noun);
  return asked ? jobs.find(({ id }) => id.startsWith(asked)) : jobs[0];
}

/** It is put on the list at once, or it would be missing until that has been read again. */
export function openNewJob(noun: Noun, job: Job) {
  cache.setQueryData<Job[]>(keyOf(job.run, noun), (jobs = []) => [
    job,
    ...jobs.filter(({ id }) => id !== job.id),
  ]);
  changeView({ [noun]: job.id, shown: null });
}
