// An action on many runs.
import { expect, test } from "vitest";
import { Unreachable } from "../api/client";
import type { RunBrief } from "../api/types";
import { performOnAll } from "./actions";

const runs = Array.from({ length: 20 }, (_, n) => ({ id: String(n) }) as RunBrief);

function failingAt(id: string, error: Error, stopper = new AbortController()) {
  const perform = (each: string) => (each === id ? Promise.reject(error) : Promise.resolve());
  return performOnAll(runs, perform, stopper.signal, () => undefined);
}

test("a run that is refused does not hold up the others", async () => {
  const { done, failed } = await failingAt("4", new Error("It is pinned."));
  expect(done).toHaveLength(19);
  expect(failed).toEqual([{ run: runs[4], reason: "It is pinned." }]);
});

test("it stops when the server goes away, or when it is told to", async () => {
  expect((await failingAt("4", new Unreachable())).done.length).toBeLessThan(10);
  const stopper = new AbortController();
  const outcome = failingAt("none", new Error(), stopper);
  stopper.abort();
  expect((await outcome).done).toHaveLength(3);
});
