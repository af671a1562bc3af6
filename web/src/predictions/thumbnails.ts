// Small copies of dropped pictures. The server drops an upload once it is predicted, so they
// are kept in this browser.
import { useQuery } from "@tanstack/react-query";
import { cache } from "../api/cache";
import type { PlacedFile } from "../ui/folders";

/** Data URLs, by the names of their items. */
type Thumbnails = Map<string, string>;

export const MOST_PICTURES = 120;
const [SIDE, MOST_PREDICTIONS] = [320, 50];
const STORE = "thumbnails";

const settled = <Result>(request: IDBRequest<Result>) =>
  new Promise<Result>((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("Site data is blocked."));
  });

async function openStore(mode: IDBTransactionMode) {
  const request = indexedDB.open("towerwatch-thumbnails");
  request.onupgradeneeded = () =>
    request.result.createObjectStore(STORE).createIndex("saved", "saved");
  const database = await settled(request);
  const store = database.transaction(STORE, mode).objectStore(STORE);
  database.close(); // which waits for the transaction
  return store;
}

async function shrunk(file: File) {
  const picture = await createImageBitmap(file);
  const factor = Math.min(1, SIDE / Math.max(picture.width, picture.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(picture.width * factor);
  canvas.height = Math.ceil(picture.height * factor);
  canvas.getContext("2d", { alpha: false })?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  return canvas.toDataURL("image/jpeg", 0.8);
}

const keyOf = (prediction: string) => [STORE, prediction];

/** Where site data is blocked or full, they are shown and not kept. */
export async function keepThumbnails(prediction: string, files: PlacedFile[]) {
  const pictures: Thumbnails = new Map();
  // One at a time: a photo is tens of megabytes once it is decoded.
  for (const { path, file } of files.slice(0, MOST_PICTURES)) {
    const url = file.type.startsWith("image/") && (await shrunk(file).catch(() => null));
    if (url) cache.setQueryData(keyOf(prediction), new Map(pictures.set(path, url)));
  }
  if (pictures.size) await save(prediction, pictures).catch(() => null);
}

async function save(prediction: string, pictures: Thumbnails) {
  const store = await openStore("readwrite");
  store.put({ saved: Date.now(), pictures }, prediction);
  const oldestFirst = await settled(store.index("saved").getAllKeys());
  for (const key of oldestFirst.slice(0, -MOST_PREDICTIONS)) store.delete(key);
}

export const forgetThumbnails = (prediction: string) =>
  openStore("readwrite").then(
    (store) => store.delete(prediction),
    () => null,
  );

async function load(prediction: string) {
  const store = await openStore("readonly");
  const kept = (await settled(store.get(prediction))) as { pictures: Thumbnails } | undefined;
  return kept?.pictures;
}

export const useThumbnails = (prediction: string) =>
  useQuery({
    queryKey: keyOf(prediction),
    queryFn: async (): Promise<Thumbnails> =>
      (await load(prediction).catch(() => null)) ??
      cache.getQueryData<Thumbnails>(keyOf(prediction)) ??
      new Map(),
    staleTime: "static",
  }).data;
