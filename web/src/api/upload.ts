// Send a file to the server. Only XMLHttpRequest tells how much has been sent.
import { formatBytes } from "../format";
import { api, failure, Refusal, SERVER, Unreachable, unwrap } from "./client";
import type { Schemas } from "./types";

interface Options {
  onProgress?: (sentBytes: number) => void;
  signal?: AbortSignal;
}

/** A browser reads a refusal only once it has sent the whole file, so it asks first. */
export async function upload(body: Blob, filename: string, options: Options = {}) {
  const room = await unwrap(api.GET("/api/v1/uploads/room"));
  if (body.size > room.size) {
    throw new Refusal(413, { detail: `${filename} has ${formatBytes(body.size)}. ${room.reason}` });
  }
  return send(body, filename, options);
}

function send(body: Blob, filename: string, { onProgress, signal }: Options) {
  return new Promise<Schemas["Upload"]>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${SERVER}/api/v1/uploads?filename=${encodeURIComponent(filename)}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
    request.onload = () => {
      if (request.status < 300) resolve(request.response as Schemas["Upload"]);
      else reject(failure(request.status, request.response));
    };
    request.onerror = () => reject(new Unreachable());
    request.onabort = () => reject(new Error("The upload was stopped."));
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
