"""Let several commands share a group of options, and take the one value that these make."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., Any])


@dataclass(frozen=True)
class MadeBy:
    """In a parameter's `Annotated`: the command takes `make`'s options, and gets its result."""

    make: Callable[..., object]


class Commands(typer.Typer):
    def command(self, name: str | None = None, **settings: Any) -> Callable[[Command], Command]:
        register = super().command(name, **settings)

        def add(function: Command) -> Command:
            register(_with_groups_spread(function))
            return function

        return add


def _with_groups_spread(function: Callable[..., object]) -> Callable[..., object]:
    @wraps(function)
    def spread(**given: object) -> object:
        return _call(function, given)

    options = _options(function)
    spread.__signature__ = inspect.Signature(list(options.values()))  # type: ignore[attr-defined]
    spread.__annotations__ = {name: option.annotation for name, option in options.items()}
    return spread


def _options(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    """Its own come first. Groups may have one in common."""
    own: dict[str, inspect.Parameter] = {}
    grouped: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if make := _maker(parameter):
            grouped |= _options(make)
        else:
            own[name] = parameter.replace(kind=parameter.KEYWORD_ONLY)
    return own | grouped


def _call(function: Callable[..., object], given: dict[str, object]) -> object:
    arguments = {
        name: _call(make, given) if (make := _maker(parameter)) else given[name]
        for name, parameter in inspect.signature(function).parameters.items()
    }
    return function(**arguments)


def _maker(parameter: inspect.Parameter) -> Callable[..., object] | None:
    marks = getattr(parameter.annotation, "__metadata__", ())
    return next((mark.make for mark in marks if isinstance(mark, MadeBy)), None)
