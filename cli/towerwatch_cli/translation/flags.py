"""Read a command line as absl does: `--flag=x`, `--flag x`, `-flag`, and `--noflag` for false."""

import difflib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from towerwatch.connection import TowerwatchError

Reader = Callable[[str], Any]
"""Raises a ValueError that says what was expected."""


def read_flags(arguments: Sequence[str], readers: Mapping[str, Reader]) -> dict[str, Any]:
    """The flags that were given. Of one given twice, the last counts."""
    flags = {}
    rest = iter(arguments)
    for argument in rest:
        name, text = _flag(argument, rest, readers)
        try:
            flags[name] = readers[name](text)
        except ValueError as error:
            raise TowerwatchError(f"--{name} takes {error}, and got {text!r}.") from error
    return flags


def _flag(argument: str, rest: Iterator[str], readers: Mapping[str, Reader]) -> tuple[str, str]:
    if not argument.startswith("-"):
        raise TowerwatchError(
            f"{argument!r} is not a flag. Give only the flags, and a switch as --name=false."
        )
    name, equals, text = argument.lstrip("-").partition("=")
    if not equals and name.startswith("no") and readers.get(name[2:]) is switch:
        return name[2:], "false"
    if name not in readers:
        near = difflib.get_close_matches(name, readers, n=1)
        raise TowerwatchError(
            f"The program has no flag --{name}." + (f" Did you mean --{near[0]}?" if near else "")
        )
    if equals:
        return name, text
    if readers[name] is switch:
        return name, "true"
    if (following := next(rest, None)) is None:
        raise TowerwatchError(f"--{name} needs a value.")
    return name, following


def switch(text: str) -> bool:
    if text.lower() not in ("true", "t", "1", "false", "f", "0"):
        raise ValueError("true or false")
    return text.lower() in ("true", "t", "1")


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError("a number")


def whole(text: str) -> int:
    """`3e5` is one too."""
    if not (value := number(text)).is_integer():
        raise ValueError("a whole number")
    return int(value)


def count(text: str) -> int:
    if (value := whole(text)) < 1:
        raise ValueError("a whole number above 0")
    return value


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def one_of(*choices: str) -> Reader:
    def read(text: str) -> str:
        if text not in choices:
            raise ValueError(" or ".join(choices))
        return text

    return read
