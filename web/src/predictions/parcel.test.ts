// What is uploaded for the files that were dropped.
import { expect, test } from "vitest";
import { parcelOf } from "./parcel";

const placed = (path: string, text = "x") => ({
  path,
  file: new File([text], path.split("/").at(-1) ?? ""),
});

test("one file goes as it is, under the name that its item will have", () => {
  const rose = placed("roses/a.jpg");
  const { name, body, files } = parcelOf([rose]);
  expect([name, body, files[0]?.path]).toEqual(["a.jpg", rose.file, "a.jpg"]);
});

test("namesakes are told apart", () => {
  const { name, files } = parcelOf(["a.jpg", "b.jpg", "a.jpg"].map((path) => placed(path)));
  expect(name).toBe("a.jpg and 2 more");
  expect(files.map(({ path }) => path)).toEqual(["a.jpg", "b.jpg", "2/a.jpg"]);
});

test("nothing to send is said before an upload", () => {
  expect(() => parcelOf([])).toThrow("no files");
  expect(() => parcelOf([placed("a.jpg", "")])).toThrow("a.jpg is empty");
});
