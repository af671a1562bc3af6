// The frame around every page.
import { useEffect, useRef, useSyncExternalStore } from "react";
import { cache } from "../api/cache";
import { Unreachable } from "../api/client";
import { useAddress } from "./address";
import { Boundary } from "./Boundary";
import { Page } from "./Page";
import { toggleTheme, useTheme } from "./theme";

const queries = cache.getQueryCache();
const watchQueries = (notify: () => void) => queries.subscribe(() => queueMicrotask(notify));
const showsOldData = () =>
  queries
    .findAll({ type: "active" })
    .some(({ state }) => state.error instanceof Unreachable && state.data !== undefined);

export function App() {
  const { path } = useAddress();
  const [section = "runs", id] = path;
  const cutOff = useSyncExternalStore(watchQueries, showsOldData);
  const otherTheme = useTheme() === "dark" ? "Light" : "Dark";
  const main = useRef<HTMLElement>(null);
  // The link that led here is gone, so the keyboard would start again from the top bar.
  useEffect(() => {
    if (document.activeElement === document.body) main.current?.focus();
    scrollTo(0, 0);
  }, [section, id]);

  return (
    <>
      <header className="top">
        <a className="brand" href="#/" aria-label="Towerwatch">
          <img src="icon.svg" alt="" width="18" height="18" />
          <span>Towerwatch</span>
        </a>
        <nav aria-label="Main" className="tabs">
          <a href="#/" aria-current={section === "runs" && "page"}>
            Runs
          </a>
          <a href="#/datasets" aria-current={section === "datasets" && "page"}>
            Data sets
          </a>
          <a href="#/queue" aria-current={section === "queue" && "page"}>
            Queue
          </a>
          <a href="#/new" aria-current={section === "new" && "page"}>
            New run
          </a>
        </nav>
        <button className="quiet" aria-label={`${otherTheme} theme`} onClick={toggleTheme}>
          {otherTheme} <span>theme</span>
        </button>
      </header>
      {cutOff && (
        <p role="alert" className="notice warning outage">
          The server is not answering, so this page may be out of date. It catches up by itself once
          the server is back.
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        <Boundary key={`${section}/${id ?? ""}`}>
          <Page path={path} />
        </Boundary>
      </main>
    </>
  );
}
