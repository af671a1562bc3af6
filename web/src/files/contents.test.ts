import { expect, test } from "vitest";
import { asText, pictureType } from "./contents";

test("text is read with its byte order mark, and up to a character that is cut", () => {
  expect(asText(new TextEncoder().encode("\ufeffa€").subarray(0, -1))).toBe("a");
  expect(asText(Uint8Array.of(255, 254, 104, 0, 105, 0))).toBe("hi");
  expect(asText(Uint8Array.of(80, 75, 3, 4, 0))).toBeNull();
});

test("a picture is known by its ending", () => {
  expect(["a/b.JPG", "c.svg", "png", "d.png.txt"].map(pictureType)).toEqual([
    "image/jpeg",
    "image/svg+xml",
    undefined,
    undefined,
  ]);
});
