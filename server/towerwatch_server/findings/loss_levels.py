"""How low a run's loss has been, whether it has left that level, and since when."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from towerwatch_server.findings.record import Record

RISE = 3.0
_LEAST_STEPS = 20
_LEAST_EXAMPLES = 160
_EXAMPLES_TO_TRUST_ONE_STEP = 16
_NEAR_GUESSING = 0.7
_GUESSING = 0.95
_WELL_BELOW_GUESSING = 0.5


@dataclass(frozen=True)
class Low:
    """The lowest level that the loss has held, and the step by which it had."""

    loss: float
    step: int


def latest_level(record: Record) -> float | None:
    span = _span(record)
    if len(record.loss) < span:
        return None
    return float(_levels(record, record.loss.values[-span:])[0])


def lowest(record: Record) -> Low | None:
    if record.first_loss is None:
        return None
    first, span = record.first_loss, _span(record)
    if record.spec.examples_per_step < _EXAMPLES_TO_TRUST_ONE_STEP:
        first = max(first, record.guessing_loss)
    lows = [Low(first, record.start_step + 1)]
    lows += [Low(one.metrics.get("train/loss", math.inf), one.step) for one in record.epochs]
    levels = _levels(record, record.loss.values[: len(record.loss) // span * span])
    lows += map(Low, levels.tolist(), record.loss.steps[span - 1 :: span].tolist())
    if known := record.standing.get("diverging"):  # The record may no longer reach back to it.
        lows.append(Low(known["lowest_loss"], int(known["lowest_step"])))
    return min(lows, key=lambda low: low.loss)


def ceiling(record: Record, low: Low, rise: float = RISE) -> float:
    """A loss near zero triples by chance. Among many classes, one is a guess's before it does."""
    guess = record.guessing_loss
    risen = max(rise * low.loss, _NEAR_GUESSING * guess)
    return min(risen, _GUESSING * guess) if low.loss < _WELL_BELOW_GUESSING * guess else risen


def ran_wild(record: Record) -> bool:
    low, latest = lowest(record), record.loss.values[-_LEAST_STEPS:].max(initial=0)
    return low is not None and bool(latest > RISE * max(low.loss, record.guessing_loss))


def healthy_step(record: Record) -> int:
    """A step's loss is of the weights that the step before left, so those are not healthy."""
    low = lowest(record)
    if low is None:
        return record.start_step
    since_low = record.loss.steps > low.step - _span(record)
    steps, high = record.loss.steps[since_low], record.loss.values[since_low] > ceiling(record, low)
    if not high.all():
        high[: high.argmin()] = False  # It was still on its way down.
    return max(record.start_step, int(steps[high].min(initial=record.step)) - 2)


def _span(record: Record) -> int:
    return max(_LEAST_STEPS, _LEAST_EXAMPLES // record.spec.examples_per_step)


def _levels(record: Record, losses: NDArray[np.float64]) -> NDArray[np.float64]:
    """Medians, so that no hard batch counts. But an empty crop's Dice loss is 0, and others' far
    from it, so their median would leap between the two."""
    spans = losses.reshape(-1, _span(record))
    medians: NDArray[np.float64] = np.median(spans, axis=1)
    if record.spec.loss.name in ("dice", "dice_vae"):
        return np.where(medians > 1, medians, np.minimum(spans, 1).mean(axis=1))
    return medians
