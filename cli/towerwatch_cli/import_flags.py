"""Read the flags of `dataset add` that hold several values. The request's model checks them."""

import re
from typing import get_args

from towerwatch.connection import TowerwatchError
from towerwatch.wire.volumes import Normalization

_PAIR = re.compile(r"(-?\d{1,9})\s*[=:]\s*(-?\d{1,9})")


def words(text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]


def numbers(text: str | None) -> list[str] | None:
    """From `1,1,3` or `1x1x3`."""
    return None if text is None else re.split(r"\s*[,x]\s*|\s+", text.strip())


def normalizations(text: str | None) -> list[str] | None:
    given = words(text and text.lower())
    for word in given or []:
        if word not in get_args(Normalization):
            known = ", ".join(get_args(Normalization))
            raise TowerwatchError(f"--normalization has {word!r}. There are: {known}.")
    return given


def pairs(texts: list[str] | None) -> dict[int, int] | None:
    found: dict[int, int] = {}
    for word in (word for text in texts or [] for word in words(text) or []):
        if (match := _PAIR.fullmatch(word)) is None:
            raise TowerwatchError(f"--label-map has {word!r}. Write OLD=NEW, as in 4=3 or 2=1,3=1.")
        old, new = int(match[1]), int(match[2])
        if found.setdefault(old, new) != new:
            raise TowerwatchError(f"--label-map maps {old} to both {found[old]} and {new}.")
    return found or None
