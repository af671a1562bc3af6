// Know which rows are in view, and keep the reader's place in the address and as runs arrive.
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import { changeView, parseAddress } from "../shell/address";
import { identityOf, ROW_HEIGHT, type Rows } from "./rows";
import { drift, type Span } from "./spans";

const REST_MS = 150;

export function firstRowOf(query: URLSearchParams): number {
  const row = query.get("row") ?? "";
  return /^\d{1,9}$/.test(row) ? Number(row) : 0;
}

/** `resting` is the view as it was when scrolling last stopped. */
export function useScrolling(rows: Rows, firstRow: number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<Span>({ start: 0, end: 0 });
  const [resting, setResting] = useState(view);
  const measure = useCallback(() => {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    const start = Math.max(0, Math.round(scrollTop / ROW_HEIGHT));
    const end = start + Math.ceil(clientHeight / ROW_HEIGHT);
    setView((held) => (held.start === start && held.end === end ? held : { start, end }));
  }, []);

  useEffect(() => {
    const observer = new ResizeObserver(measure);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [measure]);

  const last = useRef<{ rows: Rows; firstRow: number }>(null);
  useLayoutEffect(() => {
    const [element, before] = [scroller.current, last.current];
    if (!element) return;
    const sameList = before && identityOf(before.rows.search) === identityOf(rows.search);
    if (!sameList || before.firstRow !== firstRow) {
      element.scrollTop = firstRow * ROW_HEIGHT;
    } else if (element.scrollTop > 0) {
      // Setting it at all would cut a smooth scroll short.
      const moved = drift(before.rows, rows);
      if (moved) element.scrollTop += moved * ROW_HEIGHT;
    }
    last.current = { rows, firstRow };
    measure();
  }, [rows, firstRow, measure]);

  useEffect(() => {
    const page = () => parseAddress(location.hash).path.join("/");
    const here = page();
    const timer = setTimeout(() => {
      setResting(view);
      if (!last.current || last.current.firstRow === view.start || page() !== here) return;
      last.current.firstRow = view.start;
      changeView({ row: view.start || null });
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [view]);

  return { scroller, measure, view, resting };
}
