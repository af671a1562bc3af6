"""Apply changes to a spec, as `--set`, presets and forks do."""

from collections.abc import Iterator, Mapping
from typing import Any

from towerwatch.spec.models import COSINE_FIELDS
from towerwatch.spec.parts import Loss, Optimizer, Schedule
from towerwatch.spec.values import Variant

FIXED_IN_A_FORK = (
    "dataset",
    "preset",
    "model",
    "input.size",
    "input.channels",
    "optimizer.name",
    "init",
    "trainable_scopes",
)

_ALTERNATIVES = {
    "epochs": "max_steps",
    "max_steps": "epochs",
    "schedule.every_steps": "boundaries",
    "schedule.boundaries": "every_steps",
    "model.depth": "blocks",
    "model.blocks": "depth",
}
_VARIANTS: dict[str, type[Variant]] = {"loss": Loss, "optimizer": Optimizer, "schedule": Schedule}

_FOLLOWERS = (
    "schedule.total_steps",
    "schedule.every_steps",
    "schedule.slow_start_learning_rate",
    "checkpoints.mode",
    "validation.batch_size",
    "validation.crop",
    "validation.every_epochs",
    "watch.histogram_every_steps",
    "deterministic",
)
"""Defaults that depend on fields which a fork may change."""


def merged(spec: Mapping[str, Any], changes: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Sections are merged and all else is replaced. Setting `epochs` drops `max_steps`."""
    result = dict(spec)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(result.get(key), Mapping):
            result[key] = merged(result[key], value, f"{prefix}{key}.")
        else:
            result[key] = value
        other = _ALTERNATIVES.get(f"{prefix}{key}")
        if other is not None and other not in changes and value is not None:
            result.pop(other, None)
    return result


def overridden(spec: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """As `merged`, less what was only there for a kind of section that `changes` replaces."""
    for path in _outdated(spec, changes):
        spec = without(spec, path)
    return merged(spec, changes)


def _outdated(spec: Mapping[str, Any], changes: Mapping[str, Any]) -> Iterator[str]:
    def replaced(path: str) -> bool:
        return value_at(changes, path) not in (None, value_at(spec, path))

    for section, kind in _VARIANTS.items():
        if replaced(f"{section}.name"):
            name = value_at(changes, f"{section}.name")
            yield from (f"{section}.{field}" for field in kind.foreign_fields(name))
    if replaced("optimizer.name"):
        yield from ("optimizer.learning_rate", "optimizer.momentum")
    if replaced("model.head"):
        yield from (f"model.{field}" for field in COSINE_FIELDS)
    if replaced("model.name"):
        yield "model"


def without(spec: Mapping[str, Any], path: str) -> dict[str, Any]:
    key, _, rest = path.partition(".")
    if rest and isinstance(spec.get(key), Mapping):
        return {**spec, key: without(spec[key], rest)}
    return {name: value for name, value in spec.items() if name != path}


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
    if value_at(changes, "schedule.slow_start_steps") == 0:
        unset.append("schedule.slow_start_learning_rate")
    if value_at(changes, "checkpoints.metric") not in (None, resolved["checkpoints"]["metric"]):
        unset.append("checkpoints.mode")
    for path in unset:
        resolved = merged(resolved, nested(path, None))
    return overridden(resolved, changes)
