// List the files in folders that were dropped or picked. None of them is read.

export interface PlacedFile {
  /** From the folder's own name down, with slashes. */
  path: string;
  file: File;
}

// Nothing would use these, and `.git` can be larger than all the rest.
const isHidden = (name: string) => name.startsWith(".");

export const pickedFiles = (files: File[]): PlacedFile[] =>
  files
    .map((file) => ({ path: file.webkitRelativePath || file.name, file }))
    .filter(({ path }) => !path.split("/").slice(1).some(isHidden));

export async function droppedFiles(entries: FileSystemEntry[]): Promise<PlacedFile[]> {
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function filesIn(entry: FileSystemEntry): Promise<PlacedFile[]> {
  const path = entry.fullPath.slice(1);
  const unreadable = (): never => {
    throw new Error(`The browser cannot read ${path}. Pack the folder as a zip, and drop that.`);
  };
  if (entry.isFile) {
    const opening = new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends));
    return [{ path, file: await opening.catch(unreadable) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const batches: PlacedFile[][] = [];
  // Each call gives only the next hundred or so.
  for (;;) {
    const reading = new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    const batch = await reading.catch(unreadable);
    if (!batch.length) return batches.flat();
    batches.push(await droppedFiles(batch.filter(({ name }) => !isHidden(name))));
  }
}
