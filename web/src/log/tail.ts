// The end of a log, held as bytes because the server counts its offsets in them.

export const MOST_BYTES = 256 * 1024;

export interface Tail {
  /** Where `bytes` starts in the whole log. */
  start: number;
  bytes: Uint8Array;
}

/** It overlaps by a byte, since a range that starts at the very end is an error. */
export const nextRange = (held?: Tail) =>
  held?.bytes.length ? `bytes=${held.start + held.bytes.length - 1}-` : `bytes=-${MOST_BYTES}`;

export function extended(held: Tail | undefined, piece: Tail): Tail {
  const touches =
    held && held.start <= piece.start && piece.start <= held.start + held.bytes.length;
  const kept = touches ? held.bytes.subarray(0, piece.start - held.start) : new Uint8Array();
  const bytes = new Uint8Array(kept.length + piece.bytes.length);
  bytes.set(kept);
  bytes.set(piece.bytes, kept.length);
  const excess = Math.max(0, bytes.length - MOST_BYTES);
  return { start: piece.start - kept.length + excess, bytes: bytes.subarray(excess) };
}

/** As a terminal would leave it: no colour codes, and a progress bar's last state only. */
export function readable({ start, bytes }: Tail): string {
  const whole = start ? bytes.subarray(bytes.indexOf(10) + 1) : bytes;
  return new TextDecoder()
    .decode(whole)
    .replace(/\p{Cc}\[[0-9;?]*[A-Za-z]/gu, (code) => (code.startsWith("\x1b") ? "" : code))
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
}
