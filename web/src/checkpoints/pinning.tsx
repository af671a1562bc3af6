// Pin a checkpoint, or unpin it after asking: that may delete it.
import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Checkpoint, Run } from "../api/types";
import { formatCount } from "../format";
import { Dialog } from "../ui/Dialog";

export const usePinning = (run: Run, pinned: boolean) =>
  useMutation({
    mutationFn: ({ id }: Checkpoint) =>
      unwrap(
        api.PATCH("/api/v1/runs/{id}/checkpoints/{checkpoint}", {
          params: { path: { id: run.id, checkpoint: id } },
          body: { pinned },
        }),
      ),
  });

export function UnpinDialog(props: { run: Run; checkpoint: Checkpoint; onClose: () => void }) {
  const { run, checkpoint, onClose } = props;
  const unpin = usePinning(run, false);
  return (
    <Dialog
      danger
      title={`Unpin epoch ${checkpoint.epoch}, step ${formatCount(checkpoint.step)}?`}
      confirm="Unpin"
      status={unpin}
      onConfirm={() => unpin.mutate(checkpoint, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>Unless it is among the best, the latest or in use, it is deleted for good at once.</p>
    </Dialog>
  );
}
