"""Rules for a loss that runs away: `diverging` and `non_finite`."""

import math
from dataclasses import dataclass

import numpy as np

from towerwatch.spec.resolve import usual_rate
from towerwatch.wire.reports import Breakdown
from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.remedies import calmer
from towerwatch_server.findings.wording import listed

_STEPS_IN_A_LEVEL = 20
_RISE = 3.0
_RISE_THAT_LASTS = 2.0
_NEAR_GUESSING = 0.7
_WILD_OUTPUT = 1e6
_RECKLESS = 100
"""Times the usual rate."""
_MOST_EXAMPLES = 256


@dataclass(frozen=True)
class _Low:
    """The lowest level that the loss has held, and the step by which it had."""

    loss: float
    step: int


def diverging(record: Record) -> Diagnosis | None:
    low = _low(record)
    if low is None or len(record.loss) < _STEPS_IN_A_LEVEL:
        return None
    now = float(np.median(record.loss.values[-_STEPS_IN_A_LEVEL:]))
    rise = _RISE_THAT_LASTS if "diverging" in record.standing else _RISE
    if now <= _ceiling(record, low, rise):
        return None
    return Diagnosis(
        "warning",
        f"The training loss has risen from {low.loss:.3g} at step {low.step} to {now:.3g}.",
        calmer(record.spec, _healthy_step(record)),
        {"lowest_loss": low.loss, "lowest_step": low.step, "loss": now},
    )


def broken_down(record: Record, breakdown: Breakdown) -> Diagnosis:
    evidence = {}
    if breakdown.place != "variable":
        evidence = {"largest_output": breakdown.largest, "affected_examples": breakdown.affected}
    if breakdown.loss is not None:
        evidence["loss"] = breakdown.loss
    if record.loss:
        evidence["last_finite_loss"] = float(record.loss.values[-1])
    return Diagnosis(
        "error",
        breakdown.describe(),
        _remedy_for(record, breakdown),
        evidence,
        layers=breakdown.layers,
        examples=breakdown.examples[:_MOST_EXAMPLES],
    )


def non_finite_validation(record: Record) -> Diagnosis | None:
    loss = record.epochs[-1].metrics.get("val/loss", 0.0) if record.epochs else 0.0
    if math.isfinite(loss):
        return None
    advice = "List the validation examples by loss to see which ones the model cannot take."
    remedy = calmer(record.spec, _healthy_step(record)) if _ran_wild(record) else Remedy(advice)
    epoch = record.epochs[-1].epoch
    message = f"The validation loss of epoch {epoch} is {loss}, though training goes on."
    return Diagnosis("warning", message, remedy, {"epoch": epoch, "validation_loss": loss})


def _remedy_for(record: Record, breakdown: Breakdown) -> Remedy:
    reckless = record.spec.optimizer.learning_rate > _RECKLESS * usual_rate(record.spec)
    wild = reckless or _ran_wild(record) or breakdown.largest > _WILD_OUTPUT
    untouched = breakdown.step <= record.start_step + 1 and breakdown.place != "variable"
    if record.spec.precision == "mixed_float16":
        return _in_float32(record, also_calmer=reckless or (wild and not untouched))
    some_only = 0 < breakdown.affected < len(breakdown.examples)
    if not untouched and (wild or not (some_only or breakdown.place == "gradient")):
        return calmer(record.spec, _healthy_step(record))
    cause = "No update came before it" if untouched else "Nothing had been growing"
    suspect = f"look for a division, logarithm or root in {breakdown.layers[0]}"
    if some_only:
        examples = listed(breakdown.examples[: breakdown.affected])
        suspect += f", and at example{'s' * (breakdown.affected > 1)} {examples}"
    return Remedy(f"{cause}, so a lower learning rate will not help: {suspect}.")


def _in_float32(record: Record, *, also_calmer: bool) -> Remedy:
    advice, changes = "Train in float32, since float16 ends at 65,504.", {"precision": "float32"}
    if not also_calmer:
        return Remedy(advice, changes, _healthy_step(record))
    calm = calmer(record.spec, _healthy_step(record))
    return Remedy(f"{calm.advice} {advice}", (calm.changes or {}) | changes, calm.healthy_step)


def _low(record: Record) -> _Low | None:
    """Medians, so that neither an easy batch nor a hard one counts."""
    if record.first_loss is None:
        return None
    lows = [_Low(record.first_loss, record.start_step + 1)]
    lows += [_Low(one.metrics.get("train/loss", math.inf), one.step) for one in record.epochs]
    whole = len(record.loss) // _STEPS_IN_A_LEVEL * _STEPS_IN_A_LEVEL
    levels = np.median(record.loss.values[:whole].reshape(-1, _STEPS_IN_A_LEVEL), axis=1)
    ends = record.loss.steps[_STEPS_IN_A_LEVEL - 1 :: _STEPS_IN_A_LEVEL]
    lows += map(_Low, levels.tolist(), ends.tolist())
    return min(lows, key=lambda low: low.loss)


def _ceiling(record: Record, low: _Low, rise: float) -> float:
    """A loss near zero triples by chance, so it must also be back near a guess's."""
    return max(rise * low.loss, _NEAR_GUESSING * record.guessing_loss)


def _ran_wild(record: Record) -> bool:
    low = _low(record)
    latest = record.loss.values[-_STEPS_IN_A_LEVEL:].max(initial=0)
    return low is not None and bool(latest > _RISE * max(low.loss, record.guessing_loss))


def _healthy_step(record: Record) -> int:
    """A step's loss is of the weights that the step before left, so those are not healthy."""
    low = _low(record)
    if low is None:
        return record.start_step
    since_low = record.loss.steps > low.step - _STEPS_IN_A_LEVEL
    steps = record.loss.steps[since_low]
    high = record.loss.values[since_low] > _ceiling(record, low, _RISE)
    if not high.all():
        high[: high.argmin()] = False  # It was still on its way down.
    return max(record.start_step, int(steps[high].min(initial=record.step)) - 2)
