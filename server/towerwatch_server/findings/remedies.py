"""Changes of the learning rate, and of what goes with it, that several rules advise."""

from typing import Any

from towerwatch.spec.changes import merged, nested, value_at
from towerwatch.spec.resolve import usual_rate
from towerwatch.spec.schema import ResolvedSpec
from towerwatch_server.findings.diagnosis import Remedy

_CLIP_NORM = 1.0
_GREATEST_SOUND_MULTIPLIER = 10.0
_SOUND_DECAY = 1e-4


def with_rate(spec: ResolvedSpec, rate: float) -> dict[str, Any]:
    changes: dict[str, Any] = {"optimizer": {"learning_rate": rate}}
    if spec.schedule.slow_start_steps:
        changes["schedule"] = {"slow_start_learning_rate": _rounded(rate / 10)}
    return changes


def excesses(spec: ResolvedSpec) -> dict[str, tuple[str, float]]:
    """Settings, the rate aside, that are out of all proportion, with a name and a sound value."""
    optimizer, found = spec.optimizer, {}
    # AdamW's decay is times the rate alone, so its usual values are far larger.
    if optimizer.weight_decay > (1.0 if optimizer.name == "adamw" else 0.05):
        found["optimizer.weight_decay"] = ("the weight decay", _SOUND_DECAY)
    if optimizer.last_layer_multiplier > _GREATEST_SOUND_MULTIPLIER:
        name = "the last layers' multiplier"
        found["optimizer.last_layer_multiplier"] = (name, _GREATEST_SOUND_MULTIPLIER)
    rate = min(optimizer.learning_rate, usual_rate(spec))
    if (spec.schedule.slow_start_learning_rate or 0) > max(optimizer.learning_rate, rate * 10):
        found["schedule.slow_start_learning_rate"] = ("the slow start's rate", _rounded(rate / 10))
    return found


def calmer(spec: ResolvedSpec, healthy_step: int | None) -> Remedy:
    """For a run that its updates have wrecked. A usual rate stays if something else is to blame."""
    lowered, was = excesses(spec), spec.model_dump()
    changes: dict[str, Any] = {}
    clip = ""
    if not lowered or spec.optimizer.learning_rate > usual_rate(spec):
        rate = _rounded(min(spec.optimizer.learning_rate / 10, usual_rate(spec)))
        changes = with_rate(spec, rate)
        lowered = {"optimizer.learning_rate": ("the learning rate", rate), **lowered}
        if spec.optimizer.clip_norm is None:
            changes["optimizer"]["clip_norm"] = _CLIP_NORM
            clip = f", and clip the gradient's norm at {_CLIP_NORM:g}"
    steps = []
    for path, (name, value) in lowered.items():
        changes = merged(changes, nested(path, value))
        steps.append(f"{name} from {value_at(was, path):g} to {value:g}")
    return Remedy(f"Lower {', and '.join(steps)}{clip}.", changes, healthy_step)


def _rounded(rate: float) -> float:
    """To two digits, and never to zero."""
    return max(float(f"{rate:.2g}"), 1e-30)
