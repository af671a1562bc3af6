// A place to drop files on, or to pick them from with the mouse or the keyboard.
import { type ReactNode, useState } from "react";

interface Props {
  label: string;
  disabled?: boolean;
  onFiles: (files: File[]) => void;
  children?: ReactNode;
}

export function DropZone({ label, disabled, onFiles, children }: Props) {
  const [over, setOver] = useState(false);
  const take = (files: FileList | null) => {
    if (files?.length && !disabled) onFiles([...files]);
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
        take(event.dataTransfer.files);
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
