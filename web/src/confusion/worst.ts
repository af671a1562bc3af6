// Find the worst confusions, and the part of a large matrix that holds them.
import { type Cell, countOf, type Tally, wholeOf } from "./cells";

/** The class of exactly that name, or else all whose names contain it. */
export function classesNamed(classes: string[], text: string): boolean[] {
  const exact = classes.includes(text);
  return classes.map((name) =>
    exact ? name === text : name.toLowerCase().includes(text.toLowerCase()),
  );
}

/** By count or by share, as the matrix is read. A confusion has a `wanted` class on either side. */
export function worstMistakes(tally: Tally, wanted: boolean[]): Cell[] {
  const found: (Cell & { count: number; share: number })[] = [];
  tally.matrix.forEach((row, truth) =>
    row.forEach((count, guess) => {
      if (!count || guess === truth || !(wanted[truth] || wanted[guess])) return;
      found.push({ truth, guess, count, share: count / wholeOf(tally, { truth, guess }) });
    }),
  );
  const [first, second] =
    tally.norm === "counts" ? (["count", "share"] as const) : (["share", "count"] as const);
  return found.sort((a, b) => b[first] - a[first] || b[second] - a[second]);
}

/** Up to `most` classes of the first cells, each beside the one that it is confused with. */
export function classesOf(cells: Cell[], most: number, chosen?: Cell): number[] {
  const gather = (from: Cell[]) => {
    const found = new Set<number>();
    for (const { truth, guess } of from) {
      if (new Set([...found, truth, guess]).size > most) break;
      found.add(truth).add(guess);
    }
    return [...found];
  };
  // They hold still while the choice moves among them.
  const worst = gather(cells);
  if (!chosen || (worst.includes(chosen.truth) && worst.includes(chosen.guess))) return worst;
  return gather([chosen, ...cells]);
}

/** The fullest cell within `reach` of a point, since a cell may be too small to hit. */
export function nearestCell(tally: Tally, at: Cell, reach: number): Cell {
  let best = at;
  if (countOf(tally, at)) return at;
  for (let truth = at.truth - reach; truth <= at.truth + reach; truth++) {
    for (let guess = at.guess - reach; guess <= at.guess + reach; guess++) {
      if (countOf(tally, { truth, guess }) > countOf(tally, best)) best = { truth, guess };
    }
  }
  return best;
}
