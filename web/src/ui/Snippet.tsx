// Text to copy.
import { useState } from "react";

export function Snippet({ title, text }: { title: string; text: string }) {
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
