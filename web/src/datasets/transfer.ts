// The upload of a data set. It lives outside the page, so it goes on while other pages are open.
import { useSyncExternalStore } from "react";
import { Unreachable } from "../api/client";
import type { Schemas } from "../api/types";
import { upload } from "../api/upload";
import type { PlacedFile } from "../ui/folders";
import { tarOf } from "./tar";

/** One file, which is sent as it is, or many, which are packed. */
export type Source = File | Promise<PlacedFile[]>;

interface Parcel {
  name: string;
  body: Blob;
  files: number;
}

export interface Transfer {
  source: Source;
  controller: AbortController;
  finished: Promise<Schemas["Upload"]>;
  /** Absent while a folder is being listed. */
  parcel?: Parcel;
  sent: number;
  done?: boolean;
  error?: Error;
}

let current: Transfer | null = null;
const listeners = new Set<() => void>();

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export const useTransfer = () => useSyncExternalStore(subscribe, () => current);

const askFirst = (event: Event) => event.preventDefault();

/** Stops the one that it replaces. */
export function setTransfer(next: Transfer | null) {
  if (next?.controller !== current?.controller) current?.controller.abort();
  current = next;
  if (next && !next.done && !next.error) addEventListener("beforeunload", askFirst);
  else removeEventListener("beforeunload", askFirst);
  listeners.forEach((notify) => notify());
}

export function startTransfer(source: Source) {
  const controller = new AbortController();
  const update = (news: Partial<Transfer>) => {
    if (current?.controller === controller) setTransfer({ ...current, ...news });
  };
  const finished = parcelOf(source).then((parcel) => {
    update({ parcel });
    const onProgress = (sent: number) => update({ sent });
    return upload(parcel.body, parcel.name, { onProgress, signal: controller.signal });
  });
  finished.then(
    () => update({ done: true }),
    (error: unknown) => update({ error: error instanceof Unreachable ? BROKEN : (error as Error) }),
  );
  setTransfer({ source, controller, finished, sent: 0 });
}

const BROKEN = new Error("The upload broke off: the server is away, or a file has changed since.");

async function parcelOf(source: Source): Promise<Parcel> {
  if (source instanceof File) return { name: source.name, body: source, files: 1 };
  const files = await source;
  if (!files.length) throw new Error("There are no files in that folder.");
  const [name = "", another] = new Set(files.map(({ path }) => path.split("/")[0]));
  return { name: `${another ? "files" : name}.tar`, body: tarOf(files), files: files.length };
}

/** `flowers.tar.gz` and `/data/flowers/` both suggest `flowers`. */
export const suggestedName = (path: string) =>
  (path.split("/").findLast(Boolean) ?? "")
    .replace(/(\.(zip|tar|t?gz|t?bz2?|t?xz|tfrec|(tf)?records?|[ct]sv))+$/i, "")
    .replaceAll("@", "-")
    .trim();
