// Choose what to upload, and watch it go.
import { useRef } from "react";
import { formatBytes, plural } from "../format";
import { DropZone } from "../ui/DropZone";
import { pickedFiles } from "../ui/folders";
import { Failure } from "../ui/states";
import { setTransfer, type Source, startTransfer, type Transfer } from "./transfer";

export function UploadChoice({ onChoice }: { onChoice: (source: Source) => void }) {
  const picker = useRef<HTMLInputElement>(null);
  const pack = (files: File[]) => onChoice(Promise.resolve(pickedFiles(files)));
  return (
    <>
      <DropZone
        label="Drop a folder or an archive here"
        onFiles={(files) => (files[0] && files.length === 1 ? onChoice(files[0]) : pack(files))}
        onFolder={onChoice}
      >
        <span className="muted">
          Pictures in a folder for each class or with a CSV manifest, NIfTI scans with their masks,
          or TFRecords. Click to choose a zip or a tar.
        </span>
      </DropZone>
      <button type="button" onClick={() => picker.current?.click()}>
        Choose a folder…
      </button>
      <input
        ref={picker}
        type="file"
        hidden
        {...{ webkitdirectory: "" }}
        onChange={({ target }) => {
          pack([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </>
  );
}

export function UploadProgress({ transfer }: { transfer: Transfer }) {
  const { source, parcel, sent, done, error } = transfer;
  const size = parcel?.body.size ?? 0;
  const amount = done
    ? `${formatBytes(size)} uploaded`
    : `${formatBytes(sent)} of ${formatBytes(size)}`;
  return (
    <div className={`stack transfer ${done ? "succeeded" : "running"}`}>
      <div className="row">
        <span className="strong clip">{parcel?.name ?? (!error && "Listing the files…")}</span>
        {parcel && (
          <span className="muted">
            {parcel.files > 1 && `${plural(parcel.files, "file")}, `}
            {amount}
          </span>
        )}
        {!parcel && !error && (
          <span className="muted">With tens of thousands of them, a zip is quicker.</span>
        )}
        <span className="row pushed">
          {error && parcel && (
            <button type="button" onClick={() => startTransfer(source)}>
              Upload again
            </button>
          )}
          <button type="button" onClick={() => setTransfer(null)}>
            {done || error ? "Choose other files" : "Stop"}
          </button>
        </span>
      </div>
      {error ? (
        <Failure error={error} />
      ) : (
        <progress aria-label="Uploaded" value={done ? 1 : sent / (size || 1)} />
      )}
    </div>
  );
}
