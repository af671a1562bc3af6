// Keys and clauses in the search syntax.
import { expect, test } from "vitest";
import { takesNumber, writeClause } from "./clauses";
import { attribute, canWrite, type Key, readKeys, withClause, writeKeys } from "./keys";

const param = (name: string): Key => ({ entity: "params", name });

test("any name with a quote to spare is read back as it was written", () => {
  const names = ["lr", "a.b", "val/loss", "a,b", "损失", "a`b", 'a`"b', "it's", " and ", "a\nb"];
  const keys = [attribute("state"), ...names.map(param)];
  expect(readKeys(writeKeys(keys))).toEqual(keys);
  expect(canWrite(param("`\"'"))).toBe(false);
});

test("text that a filter compares with is no key", () => {
  const keys = readKeys("params.opt.name='it''s tags.x' and min.`a b`<0.3");
  expect(keys.filter(({ entity }) => entity !== "attributes")).toEqual([
    param("opt.name"),
    { entity: "min", name: "a b" },
  ]);
});

test("a value is a number only where the key can hold one", () => {
  expect(writeClause(param("lr"), "<", "1e-3")).toBe("params.lr < 1e-3");
  expect(writeClause(param("lr"), "=", "it's")).toBe("params.lr = 'it''s'");
  expect(writeClause({ entity: "tags", name: "n" }, "=", "1")).toBe("tags.n = '1'");
  expect(writeClause(param("lr"), "is null", "1")).toBe("params.lr is null");
  expect(writeClause(attribute("ended_at"), "<", "1970-01-02T00:00Z")).toBe("ended_at < 86400");
});

test("a clause is added once", () => {
  expect(withClause(" ", "step > 1")).toBe("step > 1");
  expect(withClause("step > 10", "step > 1")).toBe("step > 10 and step > 1");
  expect(withClause("step > 1 and epoch = 2", "step > 1")).toBe("step > 1 and epoch = 2");
});

test("a param is ordered as a number, and equals what was typed", () => {
  expect(takesNumber(param("p"), "<=")).toBe(true);
  expect(writeClause(param("p"), "<=", "１_０００")).toBe("params.p <= 1000");
  expect(writeClause(param("p"), "=", "2024_01")).toBe("params.p = '2024_01'");
});
