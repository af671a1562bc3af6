"""Move a run's pending batches into compressed chunks."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from towerwatch_server.db import statements
from towerwatch_server.db.database import Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.metrics import outlining
from towerwatch_server.metrics.codec import (
    PointArray,
    chunk_columns,
    decode_batches,
    decode_chunk,
    join,
)
from towerwatch_server.metrics.tables import chunks, pending_batches

CHUNK_POINTS = 1024

ByAttempt = Mapping[int, Mapping[int, PointArray]]
"""Points by attempt, oldest first, and then by series id."""

_PENDING = Prepared(
    pending_batches.select().filter_by(run_id=sa.bindparam("run")).order_by(pending_batches.c.id)
)
_CLEAR = Prepared(pending_batches.delete().filter_by(run_id=sa.bindparam("run")))


def pending(tx: Tx, run_id: int) -> ByAttempt:
    batches: dict[int, list[bytes]] = defaultdict(list)
    for row in tx.all(_PENDING, run=run_id):
        batches[row.attempt].append(row.data)
    return {attempt: decode_batches(data) for attempt, data in batches.items()}


def seal(tx: Tx, run_id: int, newest: ByAttempt | None = None) -> None:
    """`newest` are points that have just arrived, and skip the pending table."""
    parts: dict[tuple[int, int], list[PointArray]] = defaultdict(list)
    for source in (pending(tx, run_id), newest or {}):
        for attempt, by_series in source.items():
            for series_id, points in by_series.items():
                parts[attempt, series_id].append(points)
    for (attempt, series_id), arrays in parts.items():
        _extend(tx, series_id, attempt, join(arrays))
    tx.execute(_CLEAR, run=run_id)


def add_chunks(
    tx: Tx, series_id: int, attempt: int, points: PointArray, *, superseded: bool = False
) -> None:
    owner = {"series_id": series_id, "attempt": attempt, "superseded": superseded}
    starts = range(0, len(points), CHUNK_POINTS)
    rows = [owner | chunk_columns(points[start : start + CHUNK_POINTS]) for start in starts]
    if not rows:
        return
    tx.each(statements.insert(chunks, tuple(rows[0])), rows)
    if not superseded:
        outlining.extend(tx, series_id)


_LAST_CHUNK = Prepared(
    sa.select(*chunks.c["id", "attempt", "points", "data"])
    .where(chunks.c.series_id == sa.bindparam("series"), ~chunks.c.superseded)
    .order_by(chunks.c.id.desc())
    .limit(1)
)


def _extend(tx: Tx, series_id: int, attempt: int, points: PointArray) -> None:
    """Top up a short last chunk first, so that a slow series does not end as many tiny ones."""
    last = tx.first(_LAST_CHUNK, series=series_id)
    if last is not None and last.attempt == attempt and last.points < CHUNK_POINTS // 2:
        room = CHUNK_POINTS - last.points
        tx.update(chunks, last.id, **chunk_columns(join([decode_chunk(last.data), points[:room]])))
        points = points[room:]
    add_chunks(tx, series_id, attempt, points)
