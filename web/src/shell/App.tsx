// The frame around every page, and the choice of page.
import { useEffect, useSyncExternalStore } from "react";
import { cache } from "../api/cache";
import { Unreachable } from "../api/client";
import { RunList } from "../list/RunList";
import { QueuePage } from "../queue/QueuePage";
import { RunPage } from "../run/RunPage";
import { Empty } from "../ui/states";
import { useAddress } from "./address";
import { Boundary } from "./Boundary";
import { MlflowLink } from "./MlflowLink";
import { toggleTheme, useTheme } from "./theme";

const queries = cache.getQueryCache();
const watchQueries = (notify: () => void) => queries.subscribe(() => queueMicrotask(notify));
const showsOldData = () =>
  queries
    .findAll({ type: "active" })
    .some(({ state }) => state.error instanceof Unreachable && state.data !== undefined);

export function App() {
  const [section = "runs", id, tab, run] = useAddress().path;
  const cutOff = useSyncExternalStore(watchQueries, showsOldData);
  const otherTheme = useTheme() === "dark" ? "Light" : "Dark";
  useEffect(() => {
    scrollTo(0, 0);
  }, [section, id]);

  return (
    <>
      <header className="top">
        <a className="brand" href="#/">
          <img src="icon.svg" alt="" width="18" height="18" />
          Towerwatch
        </a>
        <nav aria-label="Main" className="tabs">
          <a href="#/" aria-current={section === "runs" && "page"}>
            Runs
          </a>
          <a href="#/queue" aria-current={section === "queue" && "page"}>
            Queue
          </a>
        </nav>
        <button className="quiet" onClick={toggleTheme}>
          {otherTheme} theme
        </button>
      </header>
      {cutOff && (
        <p role="alert" className="notice warning outage">
          The server is not answering, so this page may be out of date. It catches up by itself once
          the server is back.
        </p>
      )}
      <main>
        <Boundary key={`${section}/${id ?? ""}`}>
          {section === "queue" ? (
            <QueuePage />
          ) : section === "experiments" && id ? (
            <MlflowLink experiment={id} run={tab === "runs" ? run : undefined} />
          ) : section !== "runs" ? (
            <Empty title="There is no such page">
              <a href="#/">Go to the runs</a>
            </Empty>
          ) : id ? (
            <RunPage id={id} tab={tab} />
          ) : (
            <RunList />
          )}
        </Boundary>
      </main>
    </>
  );
}
