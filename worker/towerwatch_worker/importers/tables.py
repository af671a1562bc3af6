"""Keep a table's rows on disk, so that a long manifest takes no memory."""

from collections.abc import Iterable, Iterator

from towerwatch.formats.csv_text import Row
from towerwatch_worker.importers.ledger import Ledger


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
