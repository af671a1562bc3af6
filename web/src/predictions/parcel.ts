// Make one upload of the files that were dropped, since each job has to build the model anew.
import { tarOf } from "../datasets/tar";
import { formatCount } from "../format";
import type { PlacedFile } from "../ui/folders";

export function parcelOf(dropped: PlacedFile[]) {
  const seen = new Map<string, number>();
  // A namesake goes into a numbered folder, since the end of a scan's name tells its modality.
  const files = dropped.map(({ path, file }) => {
    const count = (seen.get(path) ?? 0) + 1;
    seen.set(path, count);
    return { path: count > 1 ? `${count}/${path}` : path, file };
  });
  const [first, ...others] = files;
  if (!first) throw new Error("There are no files in that folder.");
  const { name, size } = first.file;
  if (others.length) {
    return { name: `${name} and ${formatCount(others.length)} more`, body: tarOf(files), files };
  }
  if (!size) throw new Error(`${name} is empty. Choose another file.`);
  // As it is, for it may be an archive.
  return { name, body: first.file, files: [{ path: name, file: first.file }] };
}
