"""Rules for a run that gets no better: `not_learning` and `overfitting`."""

import math
from typing import Any

import numpy as np

from towerwatch.spec.resolve import usual_rate
from towerwatch.wire.checkpoints import Epoch
from towerwatch_server.findings.diagnosis import Diagnosis, Remedy
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.remedies import calmer, excesses, with_rate

_LEAST_STEPS = 100
_FLAT = 0.97
_NO_DICE = 0.1
_NEAR_PRIOR = 0.95

_EPOCHS = 3
_RISE = 1.25
_LEAST_RISE = 0.05
"""As a share of a guess's loss."""
_FITTED = 0.7
_STANDARD_ERRORS = 2


def not_learning(record: Record) -> Diagnosis | None:
    if len(record.loss) < _LEAST_STEPS or not record.score or not record.has_had(1 / 3):
        return None
    _, before, now = (float(third.mean()) for third in np.array_split(record.loss.values, 3))
    if now < _FLAT * before and "not_learning" not in record.standing:
        return None
    since = int(record.loss.steps[len(record.loss) // 3])
    validated = next((one.metrics for one in record.epochs[::-1] if one.step >= since), {})
    score = float(np.array_split(record.score.values[::-1], 3)[0].mean())
    if record.facts.volumes:
        score = validated.get("val/macro_dice", score)  # In training, an empty crop scores 1.
        guessing, verdict = score <= _NO_DICE, f"the macro Dice is {score:.3f}"
    else:
        guessing = _is_guessing(record, score, [now, validated.get("val/loss", now)])
        verdict = f"the accuracy is {score:.3f}, where a guess scores {_chance(record):.3f}"
    if not guessing:
        return None
    return Diagnosis(
        "warning",
        f"The training loss has hardly fallen since step {since}: it averages {now:.3g}, "
        f"and {verdict}.",
        _spur(record),
        {"loss": now, "since_step": since, "score": score},
    )


def _is_guessing(record: Record, accuracy: float, losses: list[float]) -> bool:
    """Where most examples are of one class, a good model is hardly more accurate than a guess."""
    chance = _chance(record)
    if chance == 1 or accuracy > chance + min(chance, (1 - chance) / 10):
        return False
    return record.spec.loss.name == "focal" or min(losses) >= _NEAR_PRIOR * _prior_loss(record)


def _chance(record: Record) -> float:
    """Focal loss has no `_prior_loss` to go by, so its runs are held to the least of guesses."""
    sizes = record.class_sizes
    return 1 / len(sizes) if record.spec.loss.name == "focal" else max(sizes) / sum(sizes)


def _prior_loss(record: Record) -> float:
    """The least cross-entropy of a model that gives every example the same answer."""
    sizes, loss = record.class_sizes, record.spec.loss
    masses = np.multiply(sizes, loss.class_weights or 1.0) / sum(sizes)
    targets = (1 - loss.label_smoothing) * masses + loss.label_smoothing * masses.mean()
    targets = targets[targets > 0]
    return float(-(targets * np.log(targets / masses.sum())).sum())


def _spur(record: Record) -> Remedy:
    spec = record.spec
    rate, usual = spec.optimizer.learning_rate, usual_rate(spec)
    if rate > 2 * usual or excesses(spec):
        return calmer(spec, record.start_step)
    if rate < usual / 20:
        advice = f"Raise the learning rate from {rate:g} to {usual:g}."
        return Remedy(advice, with_rate(spec, usual), record.start_step)
    return Remedy(
        "The learning rate is a usual one, so check that the labels belong to the examples, "
        "and that augmentation, dropout, clipping and the schedule leave it room to learn."
    )


def overfitting(record: Record) -> Diagnosis | None:
    """A model grows overconfident long before it grows worse, and that alone is no warning."""
    epochs = [one for one in record.epochs if _has_finite_losses(one)]
    if len(epochs) <= _EPOCHS:
        return None
    best, latest = min(epochs, key=lambda one: one.metrics["val/loss"]), epochs[-_EPOCHS:]
    lowest, fit = best.metrics["val/loss"], best.metrics["train/loss"]
    ceiling = max(_RISE * lowest, lowest + _LEAST_RISE * record.guessing_loss)
    if any(
        one.metrics["val/loss"] <= ceiling or one.metrics["train/loss"] >= _FITTED * fit
        for one in latest
    ):
        return None
    loss, train_loss = latest[-1].metrics["val/loss"], latest[-1].metrics["train/loss"]
    message = (
        f"Since epoch {best.epoch} the validation loss has risen from {lowest:.3g} to {loss:.3g}, "
        f"while the training loss fell from {fit:.3g} to {train_loss:.3g}."
    )
    evidence = {"best_epoch": best.epoch, "lowest_loss": lowest, "loss": loss}
    evidence["training_loss"] = train_loss
    name = "val/macro_dice" if record.facts.volumes else "val/accuracy"
    scores = [one.metrics.get(name, 0.0) for one in epochs]
    peak, now = max(scores), max(scores[-_EPOCHS:])
    error = math.sqrt(max(0, now * (1 - now)) / max(1, record.facts.splits["validation"]))
    if peak - now <= _STANDARD_ERRORS * error:
        advice = f"{name} has held, so the model is overconfident, but no worse."
        return Diagnosis("info", message, Remedy(advice), evidence)
    message += f" {name} has fallen from {peak:.3f} to {scores[-1]:.3f}."
    evidence |= {"best_score": peak, "score": scores[-1]}
    return Diagnosis("warning", message, _restraint(record, best), evidence)


def _has_finite_losses(epoch: Epoch) -> bool:
    losses = (epoch.metrics.get(name, math.nan) for name in ("train/loss", "val/loss"))
    return all(map(math.isfinite, losses))


def _restraint(record: Record, best: Epoch) -> Remedy:
    changes: dict[str, Any] = {}
    advice = "The best checkpoint is kept. To do better, add examples"
    if record.spec.input.augment in ("none", []):
        changes["input"] = {"augment": ["zoom", "tilt"] if record.facts.volumes else ["shift"]}
        advice += ", or augment those there are"
    return Remedy(f"{advice}.", changes or None, best.step)
