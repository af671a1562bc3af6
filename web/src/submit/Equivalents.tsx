// The same run for a terminal, to copy.
import { useState } from "react";
import { SERVER } from "../api/client";
import type { Schemas } from "../api/types";
import { curlCommand, submitCommand, yamlOf } from "./commands";

export function Equivalents({ request }: { request: Schemas["NewRun"] }) {
  return (
    <section className="card padded stack equivalents" aria-label="From a terminal">
      <h2>From a terminal</h2>
      <Snippet title="run.yaml" text={yamlOf(request)} />
      <Snippet title="Submit that file" text={submitCommand(request, SERVER)} />
      <Snippet title="Or with curl" text={curlCommand(request, SERVER)} />
    </section>
  );
}

function Snippet({ title, text }: { title: string; text: string }) {
  const [copied, setCopied] = useState<string>();
  const copy = () => void navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <figure aria-label={title}>
      <figcaption className="row muted">
        {title}
        {isSecureContext && (
          <button type="button" className="link pushed" aria-live="polite" onClick={copy}>
            {copied === text ? "Copied" : "Copy"}
          </button>
        )}
      </figcaption>
      <pre>{text}</pre>
    </figure>
  );
}
