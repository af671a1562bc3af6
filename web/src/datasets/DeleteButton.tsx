// Delete a version, or stop its import, after asking.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { cache } from "../api/cache";
import { api, unwrap } from "../api/client";
import type { Dataset } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { LISTING } from "./queries";
import { addressOf } from "./versions";

export function DeleteButton({ dataset }: { dataset: Dataset }) {
  const [asking, setAsking] = useState(false);
  const name = addressOf(dataset);
  const removal = useMutation({
    mutationFn: (force: boolean) =>
      unwrap(
        api.DELETE("/api/v1/datasets/{name}", { params: { path: { name }, query: { force } } }),
      ),
    onSuccess: () => {
      location.replace("#/datasets");
      // Or the list would ask for its pictures once more.
      cache.setQueryData<Dataset[]>(LISTING, (all) => all?.filter((d) => addressOf(d) !== name));
    },
  });
  const importing = dataset.state === "importing";
  return (
    <>
      <button onClick={() => setAsking(true)}>{importing ? "Stop the import" : "Delete"}</button>
      {asking && (
        <Dialog
          danger
          title={importing ? `Stop importing ${name}?` : `Delete ${name}?`}
          confirm={importing ? "Stop and delete" : "Delete for good"}
          status={removal}
          onConfirm={(form) => removal.mutate(form.has("force"))}
          onClose={() => {
            setAsking(false);
            removal.reset();
          }}
        >
          <p>This version cannot be brought back. Other versions and your own files stay.</p>
          {dataset.state === "ready" && (
            <label className="force">
              <input type="checkbox" name="force" />
              Force it, even if finished runs were trained on it. They can then no longer be forked,
              or show its pictures.
            </label>
          )}
        </Dialog>
      )}
    </>
  );
}
