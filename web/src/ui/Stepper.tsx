// A place in a list, between the buttons that lead to its neighbours.
import { formatCount } from "../format";

export interface Place {
  place: number;
  count: number;
  step: (by: number) => void;
}

/** At the ends the buttons only look disabled: one that is would drop the focus, and the keys. */
export function Stepper({ place, count, step }: Place) {
  return (
    <span className="row stepper">
      <button aria-label="Previous" aria-disabled={place === 0} onClick={() => step(-1)}>
        ←
      </button>
      <output className="muted">
        {formatCount(place + 1)} of {formatCount(count)}
      </output>
      <button aria-label="Next" aria-disabled={place === count - 1} onClick={() => step(1)}>
        →
      </button>
    </span>
  );
}
