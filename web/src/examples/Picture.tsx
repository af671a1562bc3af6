// An example's picture in a square. One of few pixels is enlarged without blur.
import { useEffect, useState } from "react";
import { runUrl } from "../api/client";
import "../styles/examples.css";

const FIRST_RETRY_MS = 4000;

interface Props {
  id: string;
  index: number;
  /** About how large it is drawn, so that no more than that is sent. */
  side: number;
  alt?: string;
}

export function Picture({ id, index, side, alt = "" }: Props) {
  const [coarse, setCoarse] = useState(false);
  const [{ failed, tries }, setFailure] = useState({ failed: false, tries: 0 });
  // The server may be restarting, and a browser never asks for a picture twice.
  useEffect(() => {
    if (!failed) return;
    const retry = () => setFailure({ failed: false, tries: tries + 1 });
    const timer = setTimeout(retry, FIRST_RETRY_MS * 2 ** Math.min(tries, 8));
    return () => clearTimeout(timer);
  }, [failed, tries]);

  if (failed) return <span className="example-picture">No picture</span>;
  return (
    <img
      className={`example-picture ${coarse ? "coarse" : ""}`}
      src={runUrl(id, `examples/${index}/image?size=${Math.ceil(side * devicePixelRatio)}`)}
      alt={alt}
      loading="lazy"
      onLoad={({ currentTarget: { naturalWidth, naturalHeight } }) =>
        setCoarse(Math.max(naturalWidth, naturalHeight) * 1.5 <= side)
      }
      onError={() => setFailure({ failed: true, tries })}
    />
  );
}
