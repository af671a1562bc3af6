// The requests that steer or delete one run, from its page or from the list.
import { api, ofRun, unwrap } from "../api/client";

const post = (action: "pause" | "resume" | "cancel" | "restore") => (id: string) =>
  unwrap(api.POST(`/api/v1/runs/{id}/${action}`, ofRun(id)));

const remove = (purge: boolean) => (id: string) =>
  unwrap(api.DELETE("/api/v1/runs/{id}", { params: { path: { id }, query: { purge } } }));

export const STEER = {
  pause: post("pause"),
  resume: post("resume"),
  cancel: post("cancel"),
  restore: post("restore"),
  trash: remove(false),
  purge: remove(true),
};

/** A server may be set to keep them for less, so this promises no time. */
export const TRASH_TERM =
  "A run can be restored until the trash is emptied, by default after 7 days.";
