"""Cells of CSV files, in which no file's or class's name can become a formula."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

_NEEDS_APOSTROPHE = ("=", "+", "-", "@", "'")
"""The apostrophe itself is here so that taking one off always gives the name back."""
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def text_cell(text: str) -> str:
    """Always in quotes: where the separator is a semicolon, one inside would start a new cell."""
    guard = "'" if text.startswith(_NEEDS_APOSTROPHE) or text[:1].isspace() else ""
    return '"' + guard + text.replace('"', '""') + '"'


def heading_cell(name: str) -> str:
    """Bare if it is a plain word, as the columns that scripts look for are."""
    return name if name.isidentifier() else text_cell(name)


def number_cell(value: "np.floating[Any]") -> str:
    """The fewest digits that give the same value back, at its own precision."""
    text = str(value)
    return _NOT_FINITE.get(text, text)


def unguarded(cell: str) -> str:
    """The text that `text_cell` was given, from the cell as a CSV reader returns it."""
    return cell.removeprefix("'")
