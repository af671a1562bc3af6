import { expect, test } from "vitest";
import { changesBetween, tagsOf } from "./edits";

const run = {
  name: "a",
  project: "default",
  group: "sweep",
  notes: "",
  tags: { kept: "1", changed: "2", constructor: "3" },
  priority: 0,
  preemptible: true,
};

test("only what differs is sent, and null removes", () => {
  const after = { ...run, group: null, priority: 2, tags: { kept: "1", changed: "", added: "4" } };
  expect(changesBetween(run, after)).toEqual({
    group: null,
    priority: 2,
    tags: { constructor: null, changed: "", added: "4" },
  });
});

test("spaces around what was retyped are dropped, and nothing else is touched", () => {
  const before = { ...run, name: " a ", tags: { " k": "v\n" } };
  const tags = tagsOf(
    [
      [" k", "v\n"],
      ["new ", " 1"],
    ],
    before.tags,
  );
  expect(changesBetween(before, { ...before, project: "pets ", group: " ", tags })).toEqual({
    project: "pets",
    group: null,
    tags: { new: "1" },
  });
});

test("no tag is dropped in silence", () => {
  expect(
    tagsOf([
      ["", ""],
      ["flag", ""],
    ]),
  ).toEqual({ flag: "" });
  expect(() => tagsOf([["", "x"]])).toThrow("needs a name");
  expect(() =>
    tagsOf([
      ["a", "1"],
      ["a", "2"],
    ]),
  ).toThrow("Two tags");
});
