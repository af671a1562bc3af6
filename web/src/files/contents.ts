// Tell how a file can be shown.

const PICTURES: Record<string, string | undefined> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  svg: "image/svg+xml",
};

export const pictureType = (name: string) =>
  PICTURES[/\.(png|jpe?g|gif|webp|svg)$/.exec(name.toLowerCase())?.[1] ?? ""];

/** Null if it is not text. `start` may end in the middle of a character. */
export function asText(start: Uint8Array): string | null {
  const mark = start.subarray(0, 2).join();
  const encoding = mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(start, { stream: true });
  return text.includes("\0") ? null : text;
}
