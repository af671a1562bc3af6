"""Scopes, which pick out a model's variables by the first parts of their paths."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from towerwatch.wire.base import Name


def _tidied(scope: str) -> str:
    if not (tidy := scope.strip().strip("/")):
        raise ValueError("a scope is the start of a variable's path, such as `head`")
    return tidy


def _listed(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


Scope = Annotated[Name, AfterValidator(_tidied)]
Scopes = Annotated[list[Scope], Field(max_length=1000), BeforeValidator(_listed)]


def in_scope(path: str, scope: str) -> bool:
    """By whole parts, so `block1` does not hold `block10/...`. A part may be a glob: `conv5_*`."""
    parts, patterns = path.split("/"), scope.split("/")
    return len(patterns) <= len(parts) and all(map(fnmatchcase, parts, patterns))


def in_any(path: str, scopes: Iterable[str]) -> bool:
    return any(in_scope(path, scope) for scope in scopes)
