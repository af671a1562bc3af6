// What an event makes stale, and the pace of reading it again.
import { expect, test, vi } from "vitest";
import { isStale, paced, staleAfter } from "./staleness";

const KEYS = { run: [], loss: ["series", "loss"], other: ["series", "log"], log: ["log"] };

function stale(name: Parameters<typeof staleAfter>[0], data = {}) {
  const labels = new Set(staleAfter(name, JSON.stringify(data)));
  return Object.entries(KEYS).flatMap(([part, key]) => (isStale(key, labels) ? [part] : []));
}

test("a batch makes its own series stale, and all of them if it was cut short", () => {
  const series = [{ name: "loss" }];
  expect(stale("metrics", { series, complete: true })).toEqual(["run", "loss"]);
  expect(stale("metrics", { series, complete: false })).toEqual(["run", "loss", "other"]);
});

test("a log line leaves charts alone, and a rewind or a reload spares nothing", () => {
  expect(stale("log")).toEqual(["log"]);
  expect([stale("rewind"), stale("reload")]).toEqual([Object.keys(KEYS), Object.keys(KEYS)]);
});

test("a burst is acted on at once and then once more, and its last event is never dropped", async () => {
  vi.useFakeTimers();
  const seen: string[][] = [];
  const add = paced(400, (items) => Promise.resolve(void seen.push([...items])));
  for (const item of ["a", "b", "b", "c"]) add([item]);
  await vi.advanceTimersByTimeAsync(399);
  expect(seen).toEqual([["a"]]);
  await vi.runAllTimersAsync();
  expect(seen).toEqual([["a"], ["b", "c"]]);
  vi.useRealTimers();
});
