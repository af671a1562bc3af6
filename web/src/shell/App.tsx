// The frame around every page.
import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useSyncExternalStore } from "react";
import { SessionContext } from "../access/session";
import { SignIn } from "../access/SignIn";
import { cache, SESSION } from "../api/cache";
import { api, Refusal, unwrap } from "../api/client";
import { Loaded } from "../ui/states";
import { useAddress } from "./address";
import { Boundary } from "./Boundary";
import { Page } from "./Page";
import { TopBar } from "./TopBar";

const queries = cache.getQueryCache();
const watchQueries = (notify: () => void) => queries.subscribe(() => queueMicrotask(notify));
const showsOldData = () =>
  queries
    .findAll({ type: "active" })
    .some(
      ({ state }) => state.error && !(state.error instanceof Refusal) && state.data !== undefined,
    );

export function App() {
  const { path } = useAddress();
  const [section = "runs", id] = path;
  const cutOff = useSyncExternalStore(watchQueries, showsOldData);
  const session = useQuery({
    queryKey: SESSION,
    queryFn: () => unwrap(api.GET("/api/v1/session")),
  });
  const main = useRef<HTMLElement>(null);
  // The link that led here is gone, so the keyboard would start again from the top bar.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus();
    scrollTo(0, 0);
  }, [section, id]);

  return (
    <>
      <TopBar section={section} session={session.data} />
      {cutOff && (
        <p role="alert" className="notice warning outage">
          The server is not answering, or is failing, so this page may be out of date. It catches up
          by itself once the server is back.
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        <Boundary key={`${section}/${id ?? ""}`}>
          <Loaded query={session} what="Towerwatch">
            {(known) => (
              <SessionContext value={known}>
                {known.role ? <Page path={path} /> : <SignIn />}
              </SessionContext>
            )}
          </Loaded>
        </Boundary>
      </main>
    </>
  );
}
