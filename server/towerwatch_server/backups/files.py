"""The files that a database refers to, and how much of them has been copied."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import sqlalchemy as sa

from towerwatch_server.blobs.tables import referred_to
from towerwatch_server.db.database import Row, Tx

Progress = Callable[[int, int], None]
"""Takes the bytes that are done, and all that there are to do."""


def files_in_use(tx: Tx, tables: sa.MetaData) -> Sequence[Row]:
    """The newest first: of a run's checkpoints, most are soon deleted."""
    blobs = tables.tables["blobs"]
    query = sa.select(*blobs.c["key", "sha256", "size"]).where(referred_to(tables))
    return tx.all(query.order_by(blobs.c.id.desc()))


class Meter:
    def __init__(self, files: Iterable[Row], progress: Progress) -> None:
        self._done, self._total = 0, sum(file.size for file in files)
        self._progress = progress

    def counting(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            yield block
            self._done += len(block)
            self._progress(self._done, self._total)
