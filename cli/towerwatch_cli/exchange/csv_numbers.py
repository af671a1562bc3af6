"""Read the numbers of a CSV log, however they are spelt, and stop at one that is ambiguous."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation

from towerwatch_cli.exchange.source import LATEST_TIME

_BLANKS = frozenset({"", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "null", "none", "\\n"})
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u221e": "inf"})
_GAPS = re.compile(r"(?<=\d)[ \u00a0\u2009\u202f'\u2019](?=\d{3}(?!\d))")
"""Between thousands, and never a decimal mark."""
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)")
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d{1,4})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def number(cell: str, mark: str) -> Decimal | None:
    """Its exact value, where `mark` is the decimal mark. None if it is no number."""
    text = _GAPS.sub("", cell.translate(_SIGNS).lower().removeprefix("'"))
    if _NOT_FINITE.fullmatch(text):
        return Decimal(text)
    digits = text.removesuffix("%").rstrip()
    if _SPELLINGS[mark].fullmatch(digits):
        with suppress(InvalidOperation):
            value = Decimal(digits.replace("," if mark == "." else ".", "").replace(mark, "."))
            return value if digits == text else value.scaleb(-2)
    return None


def is_mangled(cell: str) -> bool:
    """6.304.654 is what a German Excel makes of 0.6304654, and the value cannot be told from it."""
    return cell.count(".") > 1 and "," not in cell


def is_number(cell: str) -> bool:
    return any(number(cell, mark) is not None for mark in ".,")


def decimal_mark(cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """From the first number that can be read only one way. Each cell comes with its row."""
    doubtful = None
    for row, cell in cells:
        if "." not in cell and "," not in cell:
            continue
        point, comma = number(cell, "."), number(cell, ",")
        if (point is None) != (comma is None) and not is_mangled(cell):
            return "." if comma is None else ","
        if (point, comma) != (None, None) and (delimiter != "," or cell.count(".") != 1):
            doubtful = doubtful or (row, cell)
    if doubtful:
        raise ValueError(
            f"row {doubtful[0]}: {doubtful[1]!r} may have a decimal mark or a mark between "
            "thousands, and no other number tells. Pass --decimal point or --decimal comma"
        )
    return "."


def moment(cell: str, mark: str) -> float | None:
    """Unix seconds, from seconds, milliseconds, or an ISO time that names its zone."""
    if (value := number(cell, mark)) is not None:
        seconds = float(value)
        if not math.isfinite(seconds):
            return None
        return seconds / 1000 if seconds > LATEST_TIME else seconds
    with suppress(ValueError):
        if (parsed := datetime.fromisoformat(cell)).tzinfo:
            return parsed.timestamp()
    return None
