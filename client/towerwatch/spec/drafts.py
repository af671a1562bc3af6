"""A spec on its way to being resolved, and the error that ends that."""

from collections.abc import Iterable
from typing import Any, NoReturn

from towerwatch.wire.base import FieldError

Draft = dict[str, Any]
Conflicts = Iterable[tuple[str, str]]
"""Fields, each with what is wrong with it."""


class SpecError(ValueError):
    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__("; ".join(f"{error.field}: {error.message}" for error in errors))
        self.errors = errors


def fill(section: Draft, **defaults: object) -> None:
    section.update({key: value for key, value in defaults.items() if section[key] is None})


def refuse(field: str, message: str) -> NoReturn:
    raise SpecError([FieldError(field=field, message=message)])


def refuse_any(conflicts: Conflicts) -> None:
    if errors := [FieldError(field=field, message=message) for field, message in conflicts]:
        raise SpecError(errors)
