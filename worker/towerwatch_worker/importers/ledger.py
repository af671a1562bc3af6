"""A throwaway SQLite database for all that an import must remember of each file and example."""

import itertools
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from towerwatch_worker.importers.members import Name

_CACHE_KIB = 2048
"""For pages, and as much again for each sort. The system's cache makes more pointless."""
_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")
_TABLE_NUMBERS = itertools.count()


class Ledger(sqlite3.Connection):
    def new_table(self, columns: str, *, key: str | None = None) -> str:
        """Its name. Rows lie in the order of `key`, or else in that of their arrival."""
        name = f"table{next(_TABLE_NUMBERS)}"
        shape = f"({columns}, PRIMARY KEY ({key})) WITHOUT ROWID" if key else f"({columns})"
        self.execute(f"CREATE TABLE {name} {shape}")
        return name


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """Its files are in `folder` but have no names, so nothing is left however the job ends."""
    with closing(sqlite3.connect("", isolation_level=None, factory=Ledger)) as ledger:
        # The default, /var/tmp, may be small or in memory. The setting holds for the process.
        quoted = str(folder).replace("'", "''")
        ledger.execute(f"PRAGMA temp_store_directory = '{quoted}'")
        ledger.execute("PRAGMA temp_store = FILE")
        ledger.execute("PRAGMA journal_mode = OFF")
        ledger.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        ledger.execute("BEGIN")  # Or each row would be a transaction.
        try:
            yield ledger
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith(_DISK_FAULTS):  # Another attempt may do better.
                raise OSError(f"The import's scratch files failed: {error}") from error
            raise


def name_key(name: Name) -> bytes:
    """Keys sort as their names do, since no part holds a NUL."""
    return "\0".join(name).encode()


def name_from(key: bytes) -> Name:
    return tuple(key.decode().split("\0"))
