// One file, as a picture or as plain text. Nothing in it is ever run or laid out as a page.
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { dataUrl } from "../api/dataUrl";
import { formatBytes } from "../format";
import { Loaded } from "../ui/states";
import { asText, pictureType } from "./contents";
import { fileUrl, PREVIEW_BYTES, readStart, type RunFile } from "./queries";

const LARGEST_PICTURE = 30_000_000;

async function read(run: string, { name, size }: RunFile) {
  if (!size) return { text: "" };
  const type = pictureType(name);
  if (!type) return { text: asText(await readStart(run, name, PREVIEW_BYTES)) };
  if (size > LARGEST_PICTURE) return {};
  return { picture: await dataUrl(new Blob([await readStart(run, name, size)], { type })) };
}

export function Preview({ run, file }: { run: string; file: RunFile }) {
  const content = useQuery({
    queryKey: ["file", run, file.name, file.sha256],
    queryFn: () => read(run, file),
    staleTime: Infinity,
    gcTime: 0,
  });
  const [broken, setBroken] = useState(false);
  return (
    <section className="card padded stack" aria-label="File">
      <div className="row">
        <h2>{file.name}</h2>
        <a className="button pushed" href={fileUrl(run, file.name)} download>
          Download
        </a>
      </div>
      <Loaded query={content} what="the file">
        {({ picture, text }) =>
          picture && !broken ? (
            <img src={picture} alt={file.name} onError={() => setBroken(true)} />
          ) : text ? (
            <>
              <pre tabIndex={0}>{text}</pre>
              {file.size > PREVIEW_BYTES && (
                <p className="muted">These are its first {formatBytes(PREVIEW_BYTES)}.</p>
              )}
            </>
          ) : (
            <p className="muted">
              {file.size ? "This file cannot be shown here. Download it." : "This file is empty."}
            </p>
          )
        }
      </Loaded>
    </section>
  );
}
