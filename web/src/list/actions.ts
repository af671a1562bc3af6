// What can be done to many runs at once. Each run is a request of its own, and may fail alone.
import { api, ofRun, Unreachable, unwrap } from "../api/client";
import type { RunBrief, Schemas } from "../api/types";
import { STEER } from "../run/steering";
import { hasEnded } from "../ui/status";

export interface Action {
  label: string;
  /** Starts the sentence that reports it. */
  done: string;
  /** By default, every run. */
  suits?: (run: RunBrief) => boolean;
  perform: (id: string, form: FormData) => Promise<unknown>;
}

const edit =
  (change: (field: (name: string) => string) => Schemas["RunChange"]): Action["perform"] =>
  (id, form) =>
    unwrap(
      api.PATCH("/api/v1/runs/{id}", {
        ...ofRun(id),
        body: change((name) => (form.get(name) as string).trim()),
      }),
    );

export const ACTIONS = {
  tag: {
    label: "Add tag",
    done: "Tagged",
    perform: edit((field) => ({ tags: { [field("tag")]: field("value") } })),
  },
  untag: {
    label: "Remove tag",
    done: "Untagged",
    perform: edit((field) => ({ tags: { [field("tag")]: null } })),
  },
  move: {
    label: "Move",
    done: "Moved",
    perform: edit((field) => ({ project: field("project") })),
  },
  pause: {
    label: "Pause",
    done: "Asked to pause",
    suits: ({ kind, state }) => kind === "queued" && (state === "queued" || state === "running"),
    perform: STEER.pause,
  },
  resume: {
    label: "Resume",
    done: "Resumed",
    suits: ({ state }) => state === "paused",
    perform: STEER.resume,
  },
  cancel: {
    label: "Cancel",
    done: "Cancelled",
    suits: (run) => !hasEnded(run),
    perform: STEER.cancel,
  },
  trash: { label: "Delete", done: "Moved to the trash", perform: STEER.trash },
  restore: { label: "Restore", done: "Restored", perform: STEER.restore },
  purge: { label: "Delete for good", done: "Deleted for good", perform: STEER.purge },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof ACTIONS;

export interface Outcome {
  done: RunBrief[];
  failed: { run: RunBrief; reason: string }[];
}

/** A browser opens six connections to a server, and the table needs some of them. */
const AT_ONCE = 3;

/** It stops early if `signal` says so or the server goes away. The runs left are in neither list. */
export async function performOnAll(
  runs: RunBrief[],
  perform: (id: string) => Promise<unknown>,
  signal: AbortSignal,
  onProgress: (count: number) => void,
): Promise<Outcome> {
  const outcome: Outcome = { done: [], failed: [] };
  const waiting = runs.values();
  let cutOff = false;
  const work = async () => {
    for (const run of waiting) {
      if (signal.aborted || cutOff) return;
      try {
        await perform(run.id);
        outcome.done.push(run);
      } catch (error) {
        cutOff ||= error instanceof Unreachable;
        outcome.failed.push({ run, reason: (error as Error).message });
      }
      onProgress(outcome.done.length + outcome.failed.length);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return outcome;
}
