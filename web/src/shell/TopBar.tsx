// The links to the main pages, the theme, and who is signed in.
import type { Session } from "../access/session";
import { toggleTheme, useTheme } from "./theme";

export function TopBar({ section, session }: { section: string; session?: Session }) {
  const otherTheme = useTheme() === "dark" ? "Light" : "Dark";
  const tab = (href: string, name: string, label: string) => (
    <a href={href} aria-current={section === name && "page"}>
      {label}
    </a>
  );
  return (
    <header className="top">
      <a className="brand" href="#/" aria-label="Towerwatch">
        <img src="icon.svg" alt="" width="18" height="18" />
        <span>Towerwatch</span>
      </a>
      {session?.role && (
        <nav aria-label="Main" className="tabs">
          {tab("#/", "runs", "Runs")}
          {tab("#/datasets", "datasets", "Data sets")}
          {tab("#/queue", "queue", "Queue")}
          {session.role !== "viewer" && tab("#/new", "new", "New run")}
          {session.tokens_required && tab("#/account", "account", "Account")}
        </nav>
      )}
      <button className="quiet" aria-label={`${otherTheme} theme`} onClick={toggleTheme}>
        <i aria-hidden>◐</i> <span>{otherTheme} theme</span>
      </button>
    </header>
  );
}
