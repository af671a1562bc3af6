// The live end of a run's log.
import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { cache } from "../api/cache";
import { readRange, runUrl } from "../api/client";
import type { Run } from "../api/types";
import { formatBytes } from "../format";
import { NotYet } from "../run/NotYet";
import { Loaded } from "../ui/states";
import { extended, nextRange, readable, type Tail } from "./tail";

async function readMore(id: string): Promise<Tail> {
  const held = cache.getQueryData<Tail>(["run", id, "log"]);
  return extended(held, await readRange(runUrl(id, "log"), nextRange(held)));
}

export function LogTab({ run }: { run: Run }) {
  // The server writes a first line at each attempt and each fork.
  const begun = run.attempts.length > 0 || run.parent !== null;
  const log = useQuery({
    queryKey: ["run", run.id, "log"],
    queryFn: () => readMore(run.id),
    enabled: begun,
  });
  if (!begun) return <NotYet run={run} what="log" when="once a worker takes the run" />;
  return (
    <Loaded query={log} what="the log">
      {(tail) => <LogText id={run.id} tail={tail} />}
    </Loaded>
  );
}

function LogText({ id, tail }: { id: string; tail: Tail }) {
  const text = useMemo(() => readable(tail), [tail]);
  const box = useRef<HTMLPreElement>(null);
  const [following, setFollowing] = useState(true);
  useLayoutEffect(() => {
    if (following) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text, following]);
  return (
    <>
      <div className="row toolbar">
        <label>
          <input
            type="checkbox"
            checked={following}
            onChange={({ target }) => setFollowing(target.checked)}
          />
          Follow the end
        </label>
        {tail.start > 0 && (
          <span className="muted">The first {formatBytes(tail.start)} are in the download.</span>
        )}
        <a className="button pushed" href={runUrl(id, "log")} download="run.log">
          Download log
        </a>
      </div>
      <pre
        ref={box}
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        className="card padded log"
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
          setFollowing(scrollHeight - scrollTop - clientHeight < 8)
        }
      >
        {text}
      </pre>
    </>
  );
}
