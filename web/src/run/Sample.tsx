// The first pictures of a run, as its model gets them.
import { useQuery } from "@tanstack/react-query";
import { allPages, api, ofRun, runUrl, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { isSegmenter } from "./task";

const FILE = "augmented.png";

export function Sample({ run }: { run: Run }) {
  const files = useQuery({
    // A run saves its files just before a checkpoint, so they go stale together.
    queryKey: ["run", run.id, "checkpoints", "files"],
    queryFn: () =>
      allPages((query) =>
        unwrap(api.GET("/api/v1/runs/{id}/files", { params: { ...ofRun(run.id).params, query } })),
      ),
  });
  if (!run.spec || !files.data?.some(({ name }) => name === FILE)) return null;
  const { augment, size } = run.spec.input;
  const changes = typeof augment === "string" ? augment : augment.map((c) => c.name).join(", ");
  return (
    <section className="card padded" aria-label="Training pictures">
      <h2>Training pictures</h2>
      <p className="muted">
        {isSegmenter(run)
          ? `Slices of the first crops, as the model gets them: ${size.join(" × ")} voxels`
          : `The first ones, as the model gets them: ${size.join(" × ")} pixels`}
        , with {augment === "none" ? "no augmentation" : `augmentation (${changes})`}.
      </p>
      <img className="sheet" src={runUrl(run.id, `files/${FILE}`)} alt="A grid of pictures" />
    </section>
  );
}
