"""Read a CSV file into rows of text, however a spreadsheet or an editor has saved it."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator

from towerwatch.wire.base import made_storable
from towerwatch_worker.importers.ledger import Ledger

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


class Rows:
    """A table's rows, parsed once and kept in the ledger."""

    def __init__(self, ledger: Ledger, rows: Iterable[Row]) -> None:
        self._ledger = ledger
        self._table = ledger.new_table("number INTEGER PRIMARY KEY, cells")
        joined = ((number, _joined(cells)) for number, cells in rows)
        ledger.executemany(f"INSERT INTO {self._table} VALUES (?, ?)", joined)

    def __iter__(self) -> Iterator[Row]:
        rows = self._ledger.execute(f"SELECT * FROM {self._table} ORDER BY number")
        return ((number, cells.decode().split("\0")) for number, cells in rows)

    def drop(self, above: int, header: list[str]) -> None:
        """Those before row `above`, and the header wherever it is repeated."""
        query = f"DELETE FROM {self._table} WHERE number < ? OR cells = ?"
        self._ledger.execute(query, (above, _joined(header)))


def _joined(cells: list[str]) -> bytes:
    return "\0".join(cells).encode()  # `decode` leaves no NUL in the text.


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
    # A stray quote makes one cell of all that follows, which is reported with its row.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(lines_of(text), delimiter=delimiter, skipinitialspace=True)
    for number, row in enumerate(reader, start=1):
        cells = [tidy(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def tidy(cell: str) -> str:
    cell = made_storable(unicodedata.normalize("NFC", cell)).strip()
    return match[1] if (match := _KEPT_AS_TEXT.fullmatch(cell)) else cell
