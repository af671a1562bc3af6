"""Append to a run's log, and read any range of it."""

from collections.abc import Iterator

import sqlalchemy as sa

from towerwatch.wire.events import LogEvent
from towerwatch_server.db.database import Database, Row, Tx
from towerwatch_server.events.service import publish
from towerwatch_server.logs.tables import log_pieces

_PIECES_AT_ONCE = 64


def size(tx: Tx, run_id: int) -> int:
    end = sa.select(sa.func.max(log_pieces.c.end_offset)).where(log_pieces.c.run_id == run_id)
    return tx.scalar(end) or 0


def append(tx: Tx, run: Row, text: str) -> None:
    """The caller holds the run's lock."""
    if text:
        offset, data = size(tx, run.id), text.encode()
        tx.insert(log_pieces, run_id=run.id, end_offset=offset + len(data), data=data)
        publish(tx, run.id, LogEvent(run=run.uid, offset=offset, text=text))


def remark(tx: Tx, run: Row, text: str) -> None:
    """Add a line of the server's own, even after a child that died in mid-line."""
    newest = sa.select(log_pieces.c.data).where(log_pieces.c.run_id == run.id)
    last = tx.scalar(newest.order_by(log_pieces.c.end_offset.desc()).limit(1)) or b"\n"
    line_break = "" if last.endswith(b"\n") else "\n"
    append(tx, run, f"{line_break}[towerwatch] {text}\n")


def read(db: Database, run_id: int, start: int, end: int) -> Iterator[bytes]:
    while start < end:
        later = log_pieces.select().where(
            log_pieces.c.run_id == run_id, log_pieces.c.end_offset > start
        )
        with db.read() as tx:
            pieces = tx.all(later.order_by(log_pieces.c.end_offset).limit(_PIECES_AT_ONCE))
        if not pieces:  # purged meanwhile
            return
        first = pieces[0].end_offset - len(pieces[0].data)
        yield b"".join(piece.data for piece in pieces)[start - first : end - first]
        start = pieces[-1].end_offset
