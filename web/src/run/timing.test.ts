// Time spent and time left.
import { expect, test } from "vitest";
import { secondsLeft, secondsSpent, type Timed } from "./timing";

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

const RESUMED: Timed = {
  kind: "queued",
  state: "running",
  step: 600,
  total_steps: 1000,
  started_at: at(0),
  ended_at: null,
  attempts: [
    { started_at: at(0), ended_at: at(60), start_step: 0 },
    { started_at: at(5000), ended_at: null, start_step: 500 },
  ],
};

test("a pause counts neither as time spent nor against the pace", () => {
  expect([secondsSpent(RESUMED, 5010), secondsLeft(RESUMED, 5010)]).toEqual([70, 40]);
});

test("the first steps of an attempt give no estimate", () => {
  expect(secondsLeft({ ...RESUMED, step: 502 }, 5010)).toBeNull();
});
