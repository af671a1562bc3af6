"""Apply changes to a spec, as `--set` and forks do."""

from collections.abc import Mapping
from typing import Any

from towerwatch.spec.parts import Schedule

FIXED_IN_A_FORK = ("dataset", "model", "input.size", "input.channels", "optimizer.name")

_ALTERNATIVES = {
    "epochs": "max_steps",
    "max_steps": "epochs",
    "every_steps": "boundaries",
    "boundaries": "every_steps",
}

_FOLLOWERS = (
    "schedule.total_steps",
    "schedule.every_steps",
    "schedule.slow_start_learning_rate",
    "checkpoints.mode",
    "validation.batch_size",
    "deterministic",
)
"""Defaults that depend on fields which a fork may change."""


def merged(spec: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Sections are merged and all else is replaced. Setting `epochs` drops `max_steps`."""
    result = dict(spec)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            result[key] = merged(result[key], value)
        else:
            result[key] = value
        other = _ALTERNATIVES.get(key)
        if other is not None and other not in changes and value is not None:
            result.pop(other, None)
    return result


def value_at(spec: Mapping[str, Any], path: str) -> Any:
    value: Any = spec
    for key in path.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def nested(path: str, value: Any) -> dict[str, Any]:
    """`a.b` and 1 give `{"a": {"b": 1}}`."""
    key, _, rest = path.partition(".")
    return {key: nested(rest, value) if rest else value}


def changed_spec(
    resolved: Mapping[str, Any], submitted: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """A fork's spec. More epochs stretch the schedule, unless someone had set its length."""
    unset = [path for path in _FOLLOWERS if value_at(submitted, path) is None]
    if isinstance(schedule := value_at(changes, "schedule.name"), str):
        unset += [f"schedule.{field}" for field in Schedule.foreign_fields(schedule)]
    if value_at(changes, "schedule.slow_start_steps") == 0:
        unset.append("schedule.slow_start_learning_rate")
    if value_at(changes, "checkpoints.metric") not in (None, resolved["checkpoints"]["metric"]):
        unset.append("checkpoints.mode")
    for path in unset:
        resolved = merged(resolved, nested(path, None))
    return merged(resolved, changes)
