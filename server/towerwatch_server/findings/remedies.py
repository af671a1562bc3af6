"""Changes of the learning rate, and of what goes with it, that several rules advise."""

from typing import Any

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


def decays_too_fast(spec: ResolvedSpec) -> bool:
    """AdamW's decay is times the rate alone, so its usual values are far larger."""
    return spec.optimizer.weight_decay > (1.0 if spec.optimizer.name == "adamw" else 0.05)


def calmer(spec: ResolvedSpec, healthy_step: int | None) -> Remedy:
    """For a run that its own updates have wrecked."""
    optimizer = spec.optimizer
    rate = _rounded(min(optimizer.learning_rate / 10, usual_rate(spec)))
    changes = with_rate(spec, rate)
    advice = [f"Lower the learning rate from {optimizer.learning_rate:g} to {rate:g}"]
    if optimizer.last_layer_multiplier > _GREATEST_SOUND_MULTIPLIER:
        changes["optimizer"]["last_layer_multiplier"] = _GREATEST_SOUND_MULTIPLIER
        advice.append(f"the last layers' multiplier to {_GREATEST_SOUND_MULTIPLIER:g}")
    if decays_too_fast(spec):
        changes["optimizer"]["weight_decay"] = _SOUND_DECAY
        advice.append(f"the weight decay to {_SOUND_DECAY:g}")
    if optimizer.clip_norm is None:
        changes["optimizer"]["clip_norm"] = _CLIP_NORM
        advice.append(f"clip the gradient's norm at {_CLIP_NORM:g}")
    return Remedy(", and ".join(advice) + ".", changes, healthy_step)


def _rounded(rate: float) -> float:
    """To two digits, and never to zero."""
    return max(float(f"{rate:.2g}"), 1e-30)
