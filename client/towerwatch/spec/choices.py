"""Tell what someone chose in a run's spec from what was filled in, so that it can be used again."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from towerwatch.spec.changes import merged, nested, value_at, without
from towerwatch.spec.schema import RunSpec


def choices(resolved: Mapping[str, Any], submitted: Mapping[str, Any]) -> dict[str, Any]:
    """The least that says what `submitted` does, so its defaults follow another data set."""
    spec = _in_force(resolved, submitted)
    meaning = _meaning(spec)
    for path in [*spec, *_paths(spec)]:
        # A model's name stays with its fields, even where they would give it away.
        if path != "model.name" and _meaning(shorter := without(spec, path)) == meaning:
            spec = shorter
    return spec


def _in_force(resolved: Mapping[str, Any], submitted: Mapping[str, Any]) -> dict[str, Any]:
    """A fork's `submitted` still has those of its parent's fields that its changes outdated."""
    spec: dict[str, Any] = {}
    for path in _paths(submitted):
        given, final = value_at(submitted, path), value_at(resolved, path)
        if given is None or isinstance(final, list | dict):
            # As written: `balanced` suits any data set, and the weights that it gave only one.
            spec = merged(spec, nested(path, given))
        elif final is not None:
            spec = merged(spec, nested(path, final))
    return spec


def _paths(spec: Mapping[str, Any]) -> list[str]:
    paths: list[str] = []
    for key, value in spec.items():
        paths += [f"{key}.{field}" for field in value] if isinstance(value, Mapping) else [key]
    return paths


def _meaning(spec: Mapping[str, Any]) -> dict[str, Any] | None:
    try:
        return RunSpec.model_validate(spec).model_dump()
    except ValidationError:
        return None
