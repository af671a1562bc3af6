// Light or dark: the system's choice, until the person makes their own.
import { useSyncExternalStore } from "react";

const KEY = "towerwatch-theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();

const systemTheme = () => (system.matches ? "dark" : "light");
const current = () => document.documentElement.dataset.theme;

function apply(theme: string) {
  document.documentElement.dataset.theme = theme;
  for (const notify of listeners) notify();
}

function stored() {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null; // site data is blocked
  }
}

export function startTheme() {
  const follow = () => apply(stored() ?? systemTheme());
  system.addEventListener("change", follow);
  follow();
}

export function toggleTheme() {
  const next = current() === "dark" ? "light" : "dark";
  apply(next);
  if (next === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export const useTheme = () => useSyncExternalStore(subscribe, current);

/** A canvas cannot read the style sheet's variables by itself. */
export const themeColour = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
