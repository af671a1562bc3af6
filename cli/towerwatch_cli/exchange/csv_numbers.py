"""Read the numbers of a CSV log, however they are spelt, and stop at one that is ambiguous."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation

from towerwatch_cli.exchange.source import LATEST_TIME

_BLANKS = frozenset({"", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "null", "none", "\\n"})
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u221e": "inf"} | _FULL_WIDTH)
_GAPS = re.compile(r"(?<=\d)[ \u00a0\u2009\u202f'\u2019](?=\d{3}(?!\d))")
"""Between thousands, and never a decimal mark."""
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)")
_PLAIN = re.compile(r"-?(0\.\d+|\d+\.(\d\d?|\d{4,})|\d{4,}\.\d+)(e[-+]?\d{1,3})?", re.ASCII)
"""As programs write them, with a point that can only be the decimal mark. A short cut."""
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


def is_number(cell: str) -> bool:
    return (cell.isascii() and cell.isdigit()) or any(
        number(cell, mark) is not None for mark in ".,"
    )


class Numbers:
    """Reads a file's numbers. `1,234` is read as its column's others are, or else the file's."""

    def __init__(self, delimiter: str, mark: str | None) -> None:
        self._mark = mark
        self._usual = {"."} if delimiter == "," else set()
        self._marks: dict[str, set[str]] = defaultdict(set)
        self._counts: set[str] = set()

    def learn(self, cell: str, column: str, *, whole: bool) -> None:
        if _PLAIN.fullmatch(cell):
            self._marks[column].add(".")
        elif "." in cell or "," in cell:
            marks = [mark for mark in ".," if number(cell, mark) is not None]
            if len(marks) == 1 and not _may_be_mangled(cell):
                self._marks[column].update(marks)
        elif whole:
            self._counts.add(column)

    def read(self, cell: str, column: str) -> Decimal | None:
        """None if it is no number. Raises ValueError if it may be two."""
        if self._mark or ("." not in cell and "," not in cell):
            return number(cell, self._mark or ".")
        if _PLAIN.fullmatch(cell):
            return Decimal(cell)
        readings = {mark: value for mark in ".," if (value := number(cell, mark)) is not None}
        if not readings:
            return None
        if column in self._counts:  # Among steps such as 500, 1.000 is a thousand.
            return max(readings.values(), key=abs)
        if not _may_be_mangled(cell):
            if len(readings) == 1:
                return readings.popitem()[1]
            marks = self._marks.get(column) or set().union(*self._marks.values())
            if len(marks := marks or (self._usual if "." in cell else set())) == 1:
                return readings[min(marks)]
        raise ValueError(
            "may have a decimal mark or a mark between thousands, and the other numbers do not "
            "tell. Pass --decimal point or --decimal comma"
        )

    def moment(self, cell: str, column: str) -> float | None:
        """Unix seconds, from any unit down to nanoseconds, or an ISO time that names its zone."""
        if not cell:
            return None
        with suppress(ValueError):
            if (value := self.read(cell, column)) is None:
                parsed = datetime.fromisoformat(cell)
                return parsed.timestamp() if parsed.tzinfo else None
            for power in (0, -3, -6, -9):
                if abs(seconds := float(value.scaleb(power))) <= LATEST_TIME:
                    return seconds
        return None


def _may_be_mangled(cell: str) -> bool:
    """6.304.654 is what a German Excel makes of 0.6304654."""
    return cell.count(".") > 1 and "," not in cell
