// The first pictures of a run, as its model gets them.
import type { Run } from "../api/types";
import { fileUrl, useFiles } from "../files/queries";
import { isSegmenter } from "./task";

const FILE = "augmented.png";

export function Sample({ run }: { run: Run }) {
  const files = useFiles(run);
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
      <img className="sheet" src={fileUrl(run.id, FILE)} alt="A grid of pictures" />
    </section>
  );
}
