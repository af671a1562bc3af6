// What can be done to many runs at once. Each run is a request of its own, and may fail alone.
import { api, ofRun, Unreachable, unwrap } from "../api/client";
import type { RunBrief, Schemas } from "../api/types";
import { hasEnded } from "../ui/status";

export interface Action {
  label: string;
  /** Starts the sentence that reports it. */
  done: string;
  /** By default, every run. */
  suits?: (run: RunBrief) => boolean;
  perform: (id: string, form: FormData) => Promise<unknown>;
}

const steer = (action: "pause" | "resume" | "cancel" | "restore") => (id: string) =>
  unwrap(api.POST(`/api/v1/runs/{id}/${action}`, ofRun(id)));

const remove = (purge: boolean) => (id: string) =>
  unwrap(api.DELETE("/api/v1/runs/{id}", { params: { path: { id }, query: { purge } } }));

const edit =
  (change: (field: (name: string) => string) => Schemas["RunChange"]): Action["perform"] =>
  (id, form) =>
    unwrap(
      api.PATCH("/api/v1/runs/{id}", {
        ...ofRun(id),
        body: change((name) => form.get(name) as string),
      }),
    );

export const ACTIONS = {
  tag: {
    label: "Add tag",
    done: "Tagged",
    perform: edit((field) => ({ tags: { [field("tag").trim()]: field("value").trim() } })),
  },
  untag: {
    label: "Remove tag",
    done: "Untagged",
    perform: edit((field) => ({ tags: { [field("tag")]: null } })),
  },
  move: {
    label: "Move",
    done: "Moved",
    perform: edit((field) => ({ project: field("project").trim() })),
  },
  pause: {
    label: "Pause",
    done: "Asked to pause",
    suits: ({ kind, state }) => kind === "queued" && (state === "queued" || state === "running"),
    perform: steer("pause"),
  },
  resume: {
    label: "Resume",
    done: "Resumed",
    suits: ({ state }) => state === "paused",
    perform: steer("resume"),
  },
  cancel: {
    label: "Cancel",
    done: "Cancelled",
    suits: (run) => !hasEnded(run),
    perform: steer("cancel"),
  },
  trash: { label: "Delete", done: "Moved to the trash", perform: remove(false) },
  restore: { label: "Restore", done: "Restored", perform: steer("restore") },
  purge: { label: "Delete for good", done: "Deleted for good", perform: remove(true) },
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
        const reason = error instanceof Unreachable ? "The server did not answer." : null;
        outcome.failed.push({ run, reason: reason ?? (error as Error).message });
      }
      onProgress(outcome.done.length + outcome.failed.length);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return outcome;
}
