"""Cut a run's series at a step: to resume from there, or to hand them on to a fork."""

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.metrics import outlining, summaries
from towerwatch_server.metrics.codec import chunk_columns, decode_chunk
from towerwatch_server.metrics.sealing import add_chunks, seal
from towerwatch_server.metrics.tables import chunks, outlines, pending_batches, series

# Readings of the machine were true when taken, whatever became of the steps.
_OF_TRAINING = ~series.c.name.startswith("system/")


def supersede_after(tx: Tx, run_id: int, step: int) -> None:
    """Take the points past `step` out of the curves. They stay readable by their attempt."""
    seal(tx, run_id)
    ahead = series_of(run_id).where(_OF_TRAINING, series.c.last_step > step)
    for series_id in tx.scalars(ahead):
        _cut(tx, series_id, step)
        summaries.rebuild(tx, series_id)


def inherit(tx: Tx, parent_id: int, fork_id: int, step: int) -> None:
    seal(tx, parent_id)
    for source in tx.all(series.select().where(series.c.run_id == parent_id, _OF_TRAINING)):
        copy = tx.insert(series, run_id=fork_id, name=source.name, points=0).id
        live = sa.and_(chunks.c.series_id == source.id, ~chunks.c.superseded)
        tx.copy(chunks, live & (chunks.c.first_step <= step), series_id=copy, attempt=0)
        _cut(tx, copy, step)
        tx.execute(chunks.delete().where(chunks.c.series_id == copy, chunks.c.superseded))
        summaries.rebuild(tx, copy)


def series_of(run_id: int) -> Select:
    return sa.select(series.c.id).where(series.c.run_id == run_id)


def stored_bytes(tx: Tx, run_id: int) -> int:
    sealed = sum(
        tx.total(sa.func.length(table.c.data), table.c.series_id.in_(series_of(run_id)))
        for table in (chunks, outlines)
    )
    waiting = tx.total(sa.func.length(pending_batches.c.data), pending_batches.c.run_id == run_id)
    return sealed + waiting


def _cut(tx: Tx, series_id: int, step: int) -> None:
    live = sa.and_(chunks.c.series_id == series_id, ~chunks.c.superseded)
    reaches_past = sa.and_(live, chunks.c.last_step > step)
    if cut := tx.scalars(sa.select(chunks.c.id).where(reaches_past).order_by(chunks.c.id)):
        # The one before may become the last, which can still grow.
        before = tx.scalar(sa.select(sa.func.max(chunks.c.id)).where(live, chunks.c.id < cut[0]))
        outlining.drop_from(tx, series_id, before or cut[0])
    # Every tail gets a new id, so that they stay in their order of arrival.
    for chunk_id in cut:
        _split(tx, tx.get(chunks, chunk_id), step)
    outlining.extend(tx, series_id)


def _split(tx: Tx, chunk: Row, step: int) -> None:
    points = decode_chunk(chunk.data)
    kept = points["step"] <= step
    add_chunks(tx, chunk.series_id, chunk.attempt, points[~kept], superseded=True)
    if kept.any():
        tx.update(chunks, chunk.id, **chunk_columns(points[kept]))
    else:
        tx.execute(chunks.delete().where(chunks.c.id == chunk.id))
