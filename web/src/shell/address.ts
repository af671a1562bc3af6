// The view lives in the URL's fragment, as `#/path?query`.
import { useEffect, useMemo, useSyncExternalStore } from "react";

export type Changes = Record<string, string | number | null>;

export function parseAddress(hash: string) {
  const [path = "", ...rest] = hash.replace(/^#/, "").split("?");
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(rest.join("?")) };
}

/** Null and empty values are removed, so that the default view has the plain address. */
export function changedAddress(hash: string, changes: Changes): string {
  const { path, query } = parseAddress(hash);
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") query.delete(key);
    else query.set(key, String(value));
  }
  return `#/${path.join("/")}${query.size ? `?${query.toString()}` : ""}`;
}

/** Without a history entry: Back should leave the page, not replay each keystroke. */
export function changeView(changes: Changes) {
  location.replace(changedAddress(location.hash, changes));
  // The browser's own event comes later, and a checkbox would flick back meanwhile.
  dispatchEvent(new Event("hashchange"));
}

function subscribe(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function useAddress() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => ({ hash, ...parseAddress(hash) }), [hash]);
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Towerwatch`;
  }, [title]);
}
