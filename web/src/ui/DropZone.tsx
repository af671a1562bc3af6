// A place to drop files on, or to pick them from with the mouse or the keyboard.
import { type ReactNode, useState } from "react";
import { droppedFiles, type PlacedFile } from "./folders";

interface Props {
  label: string;
  disabled?: boolean;
  onFiles: (files: File[]) => void;
  /** Takes a drop that has a folder in it. Listing a large one takes a while. */
  onFolder?: (listing: Promise<PlacedFile[]>) => void;
  children?: ReactNode;
}

export function DropZone({ label, disabled, onFiles, onFolder, children }: Props) {
  const [over, setOver] = useState(false);
  const take = (files: FileList | null) => {
    if (files?.length && !disabled) onFiles([...files]);
  };
  const drop = ({ files, items }: DataTransfer) => {
    const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (!onFolder || !entries.some((entry) => entry.isDirectory)) take(files);
    else if (!disabled) onFolder(droppedFiles(entries));
  };
  return (
    <label
      className={`drop ${over ? "over" : ""}`}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        drop(event.dataTransfer);
      }}
    >
      <span className="strong">{label}</span>
      {children}
      <input
        type="file"
        multiple
        className="unseen"
        disabled={disabled}
        onChange={({ target }) => {
          take(target.files);
          target.value = ""; // so that the same file can be picked again
        }}
      />
    </label>
  );
}
