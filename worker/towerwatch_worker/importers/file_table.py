"""What became of each file and each record, as rows of the ledger."""

from collections.abc import Iterator
from typing import Any

from towerwatch.wire.base import made_storable
from towerwatch_worker.importers.ledger import Ledger, name_from, name_key
from towerwatch_worker.importers.members import Name, RecordTag, Rejection, has_picture_suffix
from towerwatch_worker.importers.spool import Spooled

_PICTURE = "picture"
"""The kind of a row that is no rejection."""


def is_picture(name: Name, file: Spooled | Rejection) -> bool:
    """Broken ones too: a class of nothing else must not change how the rest is read."""
    return isinstance(file, Spooled) or has_picture_suffix(name)


class FileTable:
    """It gives its files in the order of their names."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._table = ledger.new_table("name, is_picture, kind, data", key="name")

    def put(self, name: Name, file: Spooled | Rejection) -> None:
        row = (name_key(name), is_picture(name, file), *_stored(file))
        self._ledger.execute(f"REPLACE INTO {self._table} VALUES (?, ?, ?, ?)", row)

    def get(self, name: Name) -> Spooled | Rejection | None:
        query = f"SELECT kind, data FROM {self._table} WHERE name = ?"
        row = self._ledger.execute(query, (name_key(name),)).fetchone()
        return _restored(*row) if row else None

    def __iter__(self) -> Iterator[Name]:
        return self._names("TRUE")

    def items(self) -> Iterator[tuple[Name, Spooled | Rejection]]:
        rows = self._ledger.execute(f"SELECT name, kind, data FROM {self._table} ORDER BY name")
        return ((name_from(key), _restored(kind, data)) for key, kind, data in rows)

    def rejections(self) -> Iterator[tuple[Name, Rejection]]:
        query = f"SELECT name, kind, data FROM {self._table} WHERE kind != ? ORDER BY name"
        rows = self._ledger.execute(query, (_PICTURE,))
        return ((name_from(key), Rejection(kind, message)) for key, kind, message in rows)

    def pictures(self) -> Iterator[Name]:
        return self._names("is_picture")

    def has_picture(self, name: Name) -> bool:
        query = f"SELECT 1 FROM {self._table} WHERE name = ? AND is_picture"
        return self._ledger.execute(query, (name_key(name),)).fetchone() is not None

    def _names(self, condition: str) -> Iterator[Name]:
        query = f"SELECT name FROM {self._table} WHERE {condition} ORDER BY name"
        return (name_from(key) for (key,) in self._ledger.execute(query))


class RecordTable:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        columns = "file, number, label, class_name, source, kind, data"
        self._table = ledger.new_table(columns, key="file, number")
        self.counts: dict[Name, int] = {}
        """How many records each file of them has."""

    def add(self, file: Name, tag: RecordTag, content: Spooled | Rejection) -> None:
        key = name_key(file)
        if tag.number == 1:  # Of two files with one name, the last wins.
            self._ledger.execute(f"DELETE FROM {self._table} WHERE file = ?", (key,))
        row = (key, tag.number, tag.label, tag.class_name, tag.source, *_stored(content))
        self._ledger.execute(f"INSERT INTO {self._table} VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self.counts[file] = tag.number

    def of(self, file: Name) -> Iterator[tuple[RecordTag, Spooled | Rejection]]:
        rows = self._select("number, label, class_name, source, kind, data", file)
        return ((RecordTag(*tag), _restored(kind, data)) for *tag, kind, data in rows)

    def labels(self, file: Name) -> set[tuple[int | str, str | None]]:
        """Each label, with each class name that is written beside it."""
        return set(self._select("label, class_name", file, "label NOT NULL"))

    def sources(self, file: Name) -> Iterator[str]:
        return (source for (source,) in self._select("source", file, "source NOT NULL"))

    def _select(self, columns: str, file: Name, condition: str = "TRUE") -> Iterator[Any]:
        query = (
            f"SELECT {columns} FROM {self._table} WHERE file = ? AND {condition} ORDER BY number"
        )
        return self._ledger.execute(query, (name_key(file),))


def _stored(content: Spooled | Rejection) -> tuple[str, bytes | str]:
    if isinstance(content, Spooled):
        return _PICTURE, content.pack()
    return content.kind, made_storable(content.message)


def _restored(kind: str, data: bytes | str) -> Spooled | Rejection:
    return Spooled.unpack(data) if isinstance(data, bytes) else Rejection(kind, data)
