// The links that MLflow's client prints lead to a run's page, or to its project's runs.
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { failure, SERVER, unreachable } from "../api/client";
import { Loaded } from "../ui/states";

async function projectOf(experiment: string): Promise<string> {
  const query = new URLSearchParams({ experiment_id: experiment }).toString();
  const reply = await fetch(`${SERVER}/api/2.0/mlflow/experiments/get?${query}`).catch(unreachable);
  if (!reply.ok) throw failure(reply.status, { detail: `There is no experiment ${experiment}.` });
  const { name } = ((await reply.json()) as { experiment: { name: string } }).experiment;
  return experiment === "0" && name === "Default" ? "default" : name;
}

function Redirect({ to }: { to: string }) {
  useEffect(() => {
    location.replace(to);
  }, [to]);
  return null;
}

export function MlflowLink({ experiment, run }: { experiment: string; run?: string }) {
  const project = useQuery({
    queryKey: ["experiment", experiment],
    queryFn: () => projectOf(experiment),
    enabled: !run,
    gcTime: 0, // it may have been renamed by the next visit
  });
  if (run) return <Redirect to={`#/runs/${run}`} />;
  return (
    <Loaded query={project} what="the experiment" remedy={<a href="#/">Go to the runs</a>}>
      {(name) => <Redirect to={`#/?project=${encodeURIComponent(name)}`} />}
    </Loaded>
  );
}
