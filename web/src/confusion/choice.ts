// A matrix's worst cells, and the cell that the address names.
import { useMemo } from "react";
import type { Confusion } from "../api/types";
import { changeView, useAddress } from "../shell/address";
import { type Cell, type Norm, tallied } from "./cells";
import { classesNamed, worstMistakes } from "./worst";

export interface ClassSearch {
  sought: string;
  onSeek: (name: string) => void;
}

/** `keys` are the address's names for the true class and the predicted one. */
export function useChosenCell(confusion: Confusion, norm: Norm, keys: [string, string]) {
  const { classes } = confusion;
  const { query } = useAddress();
  const sought = query.get("class") ?? "";
  const tally = useMemo(() => tallied(confusion, norm), [confusion, norm]);
  const mistakes = useMemo(
    () => worstMistakes(tally, classesNamed(tally.classes, sought)),
    [tally, sought],
  );
  const placeOf = (key: string) => classes.findIndex((name) => name === query.get(key));
  const [truth, guess] = [placeOf(keys[0]), placeOf(keys[1])];
  const chosen = truth >= 0 && guess >= 0 ? { truth, guess } : mistakes[0];
  const onChoose = (cell: Cell) =>
    changeView({ [keys[0]]: classes[cell.truth] ?? null, [keys[1]]: classes[cell.guess] ?? null });
  /** The chosen cell is let go, so that the worst of that class opens. */
  const onSeek = (name: string) => changeView({ class: name, [keys[0]]: null, [keys[1]]: null });
  return { search: { sought, onSeek }, tally, mistakes, chosen, onChoose };
}
