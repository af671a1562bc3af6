"""Rules for a loss that runs away: `diverging` and `non_finite`."""

import math

from towerwatch.spec.resolve import usual_rate
from towerwatch.wire.reports import Breakdown
from towerwatch_server.findings import loss_levels
from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.remedies import calmer
from towerwatch_server.findings.wording import listed

_RISE_THAT_LASTS = 2.0
_WILD_OUTPUT = 1e6
_RECKLESS = 100
"""Times the usual rate."""
_MOST_EXAMPLES = 256


def diverging(record: Record) -> Diagnosis | None:
    low, now = loss_levels.lowest(record), loss_levels.latest_level(record)
    rise = _RISE_THAT_LASTS if "diverging" in record.standing else loss_levels.RISE
    if low is None or now is None or now <= loss_levels.ceiling(record, low, rise):
        return None
    was = record.first_loss if low.step == record.start_step + 1 else low.loss
    return Diagnosis(
        "warning",
        f"The training loss has risen from {was:.3g} at step {low.step} to {now:.3g}.",
        _calmer(record),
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
    remedy = _calmer(record) if loss_levels.ran_wild(record) else Remedy(advice)
    epoch = record.epochs[-1].epoch
    message = f"The validation loss of epoch {epoch} is {loss}, though training goes on."
    return Diagnosis("warning", message, remedy, {"epoch": epoch, "validation_loss": loss})


def _calmer(record: Record) -> Remedy:
    return calmer(record.spec, loss_levels.healthy_step(record))


def _remedy_for(record: Record, breakdown: Breakdown) -> Remedy:
    spec = record.spec
    rate = max(spec.optimizer.learning_rate, spec.schedule.slow_start_learning_rate or 0)
    reckless = rate > _RECKLESS * usual_rate(spec)
    wild = reckless or loss_levels.ran_wild(record) or breakdown.largest > _WILD_OUTPUT
    untouched = breakdown.step <= record.start_step + 1 and breakdown.place != "variable"
    some_only = breakdown.affected == 1 or 0 < breakdown.affected < len(breakdown.examples)
    suspect = f"look for a division, logarithm or root in {breakdown.layers[0]}"
    if some_only:
        examples = listed(breakdown.examples[: breakdown.affected])
        suspect += f", and at example{'s' * (breakdown.affected > 1)} {examples}"

    if spec.precision == "mixed_float16":
        advice, wider = "Train in float32, since float16 ends at 65,504.", {"precision": "float32"}
        calm = _calmer(record)
        if reckless or (wild and not untouched):
            return Remedy(
                f"{calm.advice} {advice}", (calm.changes or {}) | wider, calm.healthy_step
            )
        return Remedy(f"{advice} If that fails too, {suspect}.", wider, calm.healthy_step)
    if not untouched and (wild or not (some_only or breakdown.place == "gradient")):
        return _calmer(record)
    cause = "No update came before it" if untouched else "Nothing had been growing"
    return Remedy(f"{cause}, so a lower learning rate will not help: {suspect}.")
