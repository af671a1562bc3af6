"""Read a CSV file into rows of text, however a spreadsheet or an editor has saved it."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterator

from towerwatch.wire.base import made_storable

DELIMITERS = (",", ";", "\t", "|", " ")

Row = tuple[int, list[str]]
"""Its number, as a spreadsheet shows it, and its cells up to the last that holds anything."""

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_INVISIBLE = re.compile("[\ufeff\u200b\x1a\x00]")
_KEPT_AS_TEXT = re.compile('="(.*)"')
"""How exports stop Excel from turning 01 into 1."""


def decode(data: bytes) -> tuple[str, bool]:
    """The text, and whether its encoding is only a guess."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    head = data[:200]
    if encoding == "utf-8" and head.count(0) > len(head) / 4:
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text, guessed = data.decode(encoding), False
    except UnicodeDecodeError:
        fallback = "cp1252" if encoding == "utf-8" else encoding
        text, guessed = data.removeprefix(codecs.BOM_UTF8).decode(fallback, "replace"), True
    return _INVISIBLE.sub("", text), guessed


def lines_of(text: str) -> Iterator[str]:
    """One at a time. `StringIO` would take four bytes for each character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")


def rows_of(text: str, delimiter: str) -> Iterator[Row]:
    """Without the blank ones."""
    return ((number, cells) for number, cells, _ in measured_rows(text, delimiter))


def measured_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str], int]]:
    """Each row, and how many cells it was written with, the empty ones at its end included."""
    # A stray quote makes one cell of all that follows, which is reported with its row.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(lines_of(text), delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, start=1):
        cells = [tidy(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells, len(row)


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def tidy(cell: str) -> str:
    cell = made_storable(unicodedata.normalize("NFC", cell)).strip()
    return match[1] if (match := _KEPT_AS_TEXT.fullmatch(cell)) else cell
