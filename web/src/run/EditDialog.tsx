// Change a run's name, place, notes, tags and standing in the queue.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, ofRun, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { NumberInput } from "../form/NumberInput";
import { numberIn } from "../form/numbers";
import { Dialog } from "../ui/Dialog";
import { hasEnded } from "../ui/status";
import { changesBetween, type Editable, tagsOf } from "./edits";

type TagRows = [string, string][];

export function EditDialog({ run, onClose }: { run: Run; onClose: () => void }) {
  const [before] = useState(run);
  const { name, project, group, notes, priority, preemptible } = before;
  const [fields, setFields] = useState({ name, project, group, notes, priority, preemptible });
  const [tags, setTags] = useState<TagRows>(Object.entries(before.tags));
  const set = (change: Partial<Editable>) => setFields({ ...fields, ...change });
  const save = useMutation({
    mutationFn: () => {
      const body = changesBetween(before, { ...fields, tags: tagsOf(tags, before.tags) });
      return unwrap(api.PATCH("/api/v1/runs/{id}", { ...ofRun(run.id), body }));
    },
    onSuccess: onClose,
  });

  return (
    <Dialog
      title="Edit this run"
      confirm="Save"
      status={save}
      onConfirm={() => save.mutate()}
      onClose={onClose}
    >
      <label>
        Name
        <input
          required
          pattern=".*\S.*"
          value={fields.name}
          onChange={({ target }) => set({ name: target.value })}
        />
      </label>
      <div className="columns">
        <label>
          Project
          <input
            required
            pattern=".*\S.*"
            value={fields.project}
            onChange={({ target }) => set({ project: target.value })}
          />
        </label>
        <label>
          Group
          <input
            value={fields.group ?? ""}
            onChange={({ target }) => set({ group: target.value || null })}
          />
        </label>
      </div>
      <label>
        Notes
        <textarea
          rows={4}
          className="prose"
          value={fields.notes}
          onChange={({ target }) => set({ notes: target.value })}
        />
      </label>
      <Tags rows={tags} onChange={setTags} />
      {before.kind === "queued" && !hasEnded(before) && (
        <div className="columns">
          <label>
            Priority (higher goes first)
            <NumberInput
              whole
              defaultValue={priority}
              onChange={({ target }) => set({ priority: numberIn(target.value) })}
            />
          </label>
          <label className="tick">
            <input
              type="checkbox"
              checked={fields.preemptible}
              onChange={({ target }) => set({ preemptible: target.checked })}
            />
            Gives way to a higher priority
          </label>
        </div>
      )}
    </Dialog>
  );
}

function Tags({ rows, onChange }: { rows: TagRows; onChange: (rows: TagRows) => void }) {
  return (
    <fieldset className="tag-rows">
      <legend>Tags</legend>
      {rows.map(([key, value], n) => (
        <div key={n}>
          <input
            aria-label={`Name of tag ${n + 1}`}
            placeholder="name"
            value={key}
            onChange={({ target }) => onChange(rows.with(n, [target.value, value]))}
          />
          {/* An input would drop the line breaks of a script's tag. */}
          <textarea
            aria-label={`Value of tag ${n + 1}`}
            placeholder="value"
            rows={1}
            className="prose"
            value={value}
            onChange={({ target }) => onChange(rows.with(n, [key, target.value]))}
          />
          <button
            type="button"
            aria-label={`Remove tag ${n + 1}`}
            onClick={() => onChange(rows.toSpliced(n, 1))}
          >
            ×
          </button>
        </div>
      ))}
      <button type="button" onClick={() => onChange([...rows, ["", ""]])}>
        Add a tag
      </button>
    </fieldset>
  );
}
