"""Read what Towerwatch offers its users from the code. Releases record the same."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import griffe
import typer
from typer.core import TyperGroup

import towerwatch
from towerwatch_cli import main
from towerwatch_server.app import build_app

Json = dict[str, Any]

PREFIX = "/api/v1"
_MADE_FOR_YOU = ("Run", "TrackedRun")
"""Their constructors take internal things, and are not public."""


@cache
def openapi() -> Json:
    return build_app().openapi()


def operations() -> Iterator[tuple[str, str, Json]]:
    """The method, the path after the prefix, and the description of each public route."""
    for path, methods in openapi()["paths"].items():
        for method, operation in methods.items() if path.startswith(PREFIX) else ():
            yield method.upper(), path.removeprefix(PREFIX), operation


def commands() -> dict[str, Any]:
    """Typer's commands and groups, by the words that follow `towerwatch`."""

    def walk(words: str, command: object) -> Iterator[tuple[str, Any]]:
        yield words.strip(), command
        if isinstance(command, TyperGroup):
            for name, below in command.commands.items():
                yield from walk(f"{words} {name}", below)

    return dict(walk("", typer.main.get_command(main.app)))


@cache
def python_names() -> dict[str, Any]:
    """Griffe's objects, by their names under `towerwatch`. It reads them without running Keras."""
    source = Path(towerwatch.__file__).parents[1]
    package = griffe.load("towerwatch", search_paths=[source], docstring_parser="google")
    names = [*towerwatch.__all__, *(f"keras.{name}" for name in package["keras"].exports)]
    return {name: package[name] for name in names}


def public_members(cls: Any) -> list[Any]:
    """In the order of the source. The hooks that Keras calls are Keras's interface."""
    specials = {"__enter__", *["__init__"] * (cls.name not in _MADE_FOR_YOU)}
    return [
        member
        for name, member in cls.members.items()
        if name in specials or not name.startswith(("_", "on_"))
    ]
