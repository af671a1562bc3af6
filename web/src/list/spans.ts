// The arithmetic of reading a long list a stretch at a time.

/** Rows from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

export interface Stretch<Item = { id: string }> {
  offset: number;
  items: Item[];
  total: number;
}

export const widened = ({ start, end }: Span, rows: number, total = Infinity): Span => ({
  start: Math.min(total, Math.max(0, start - rows)),
  end: Math.min(total, end + rows),
});

export const covers = ({ offset, items, total }: Stretch, { start, end }: Span) =>
  start >= total || (offset <= start && offset + items.length >= Math.min(total, end));

export const itemsIn = <Item>({ offset, items }: Stretch<Item>, { start, end }: Span) =>
  items.slice(Math.max(0, start - offset), Math.max(0, end - offset));

/** How far most rows have moved down between two readings, as when runs arrive above them. */
export function drift(before: Stretch, after: Stretch): number {
  const places = new Map(before.items.map(({ id }, index) => [id, before.offset + index]));
  const moves = after.items.flatMap(({ id }, index) => {
    const place = places.get(id);
    return place === undefined ? [] : [after.offset + index - place];
  });
  return moves.sort((a, b) => a - b)[moves.length >> 1] ?? 0;
}
