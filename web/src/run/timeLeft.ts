// Estimate the time that a run in training still needs, anew each second.
import { useQuery } from "@tanstack/react-query";
import type { RunBrief } from "../api/types";
import { readSeries } from "../charts/series";
import { useNow } from "../ui/hooks";
import { secondsLeft } from "./timing";

export function useSecondsLeft(run: RunBrief): number | null {
  const { id, current_attempt: attempt } = run;
  const first = (attempt?.start_step ?? Infinity) + 1;
  const { data: firstStepAt } = useQuery({
    queryKey: ["first step", id, attempt?.number],
    queryFn: async () =>
      (await readSeries(id, "train/loss", { zoom: [first, first] })).times[0] ?? null,
    enabled: run.step > first,
    staleTime: "static",
  });
  const now = useNow();
  return firstStepAt ? secondsLeft(run, firstStepAt, now) : null;
}
