// Time spent and time left.
import { expect, test } from "vitest";
import { secondsLeft, secondsSpent } from "./timing";

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

const RESUMED = {
  step: 601,
  total_steps: 1001,
  current_attempt: { started_at: at(5000), start_step: 500 },
};

test("a pause does not count as time spent", () => {
  const attempts = [
    { started_at: at(0), ended_at: at(60) },
    { started_at: at(5000), ended_at: null },
  ];
  const whole = { started_at: at(0), ended_at: null };
  expect(secondsSpent({ kind: "queued", state: "running", ...whole, attempts }, 5010)).toBe(70);
});

test("neither a start-up nor a slow clock counts against the pace", () => {
  expect(secondsLeft(RESUMED, 5030, 5040)).toBe(40);
  expect(secondsLeft(RESUMED, 1000, 5010)).toBe(40);
});

test("one step, or one second, gives no estimate", () => {
  expect(secondsLeft({ ...RESUMED, step: 501 }, 5030, 5040)).toBeNull();
  expect(secondsLeft(RESUMED, 5030, 5031)).toBeNull();
});
