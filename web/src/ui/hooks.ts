// What the browser knows and React does not: the time, and what can be seen.
import { useEffect, useState, useSyncExternalStore } from "react";

function everySecond(notify: () => void) {
  const timer = setInterval(notify, 1000);
  return () => clearInterval(timer);
}

/** In Unix seconds. */
export const useNow = () => useSyncExternalStore(everySecond, () => Math.floor(Date.now() / 1000));

function onVisibilityChange(notify: () => void) {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}

export const usePageVisible = () =>
  useSyncExternalStore(onVisibilityChange, () => !document.hidden);

/** A ref for an element, and whether that element is on the screen or about to be. */
export function useInView() {
  const [element, setElement] = useState<Element | null>(null);
  const [inView, setInView] = useState(false);
  useEffect(() => {
    if (!element) return;
    const observer = new IntersectionObserver(
      (entries) => setInView(entries.at(-1)?.isIntersecting ?? false),
      { rootMargin: "200px" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [element]);
  return [setElement, inView] as const;
}
