// Pack files as a tar. The Blob only refers to them, so the browser streams them from the disk.
import type { PlacedFile } from "../ui/folders";

const BLOCK = 512;
const LONGEST_NAME = 100;
const LARGEST_SIZE = 8 ** 11 - 1;
const ZEROS = new Uint8Array(2 * BLOCK);

const utf8 = (text: string) => new TextEncoder().encode(text);
const octal = (number: number, digits: number) => utf8(number.toString(8).padStart(digits, "0"));
const padding = (size: number) => ZEROS.subarray(0, (BLOCK - (size % BLOCK)) % BLOCK);

export function tarOf(files: PlacedFile[]): Blob {
  const parts = files.flatMap(({ path, file }) => [
    ...headersOf(path, file.size),
    file,
    padding(file.size),
  ]);
  return new Blob([...parts, ZEROS]);
}

/** A name that is long or not ASCII, or a size of 8 GiB, goes into a PAX header before the file's. */
export function headersOf(path: string, size: number) {
  const plain = path.length <= LONGEST_NAME && /^[ -~]*$/.test(path);
  if (plain && size <= LARGEST_SIZE) return [header(path, size, "0")];
  const records = utf8(record("path", path) + record("size", String(size)));
  return [
    header("pax", records.length, "x"),
    records,
    padding(records.length),
    header("file", Math.min(size, LARGEST_SIZE), "0"),
  ];
}

/** It starts with its length in bytes, which counts those digits too. */
function record(key: string, value: string) {
  const rest = ` ${key}=${value}\n`;
  const bytes = utf8(rest).length;
  return `${bytes + String(bytes + String(bytes).length).length}${rest}`;
}

function header(name: string, size: number, type: "0" | "x") {
  const block = new Uint8Array(BLOCK);
  block.set(utf8(name));
  block.set(octal(0o644, 7), 100);
  block.set(octal(size, 11), 124);
  block.set(utf8(" ".repeat(8) + type), 148); // The checksum counts its own place as spaces.
  block.set(utf8("ustar\u000000"), 257);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.set([...octal(checksum, 6), 0], 148);
  return block;
}
