"""Read series in order: thinned for a chart, whole, or whole a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import Series
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import NotFoundError, did_you_mean
from towerwatch_server.metrics.codec import PointArray, decode_chunk, join
from towerwatch_server.metrics.outlining import CHUNKS_EACH
from towerwatch_server.metrics.sampling import along_the_axis, sample
from towerwatch_server.metrics.sealing import CHUNK_POINTS, pending
from towerwatch_server.metrics.selection import Selection
from towerwatch_server.metrics.tables import chunks, series
from towerwatch_server.metrics.thinning import in_order

_CHUNKS_AT_ONCE = 64

# Built once. A comparison reads hundreds of series, and building cost more than running them.
_NAMED = sa.select(*series.c["name", "id", "points"]).where(
    series.c.run_id == sa.bindparam("run"), series.c.name.in_(sa.bindparam("names"))
)
_STARTS = (
    sa.select(chunks.c.first_step, chunks.c.id)
    .where(
        chunks.c.series_id == sa.bindparam("series"),
        chunks.c.last_step >= sa.bindparam("from_step"),
        chunks.c.first_step <= sa.bindparam("to_step"),
    )
    .order_by(chunks.c.first_step, chunks.c.id)
)
_OF_THE_CURVE = _STARTS.where(~chunks.c.superseded)
_OF_AN_ATTEMPT = _STARTS.where(chunks.c.attempt == sa.bindparam("attempt"))
_DATA = sa.select(chunks.c.id, chunks.c.data).where(chunks.c.id.in_(sa.bindparam("ids")))


@dataclass(frozen=True)
class _Found:
    name: str
    id: int
    length: int
    recent: PointArray
    """The points that are not in chunks yet."""


def read_blocks(tx: Tx, run_id: int, name: str, selection: Selection) -> Iterator[PointArray]:
    """In step order, with none left out. Only chunks whose steps overlap are held together."""
    return _blocks(tx, _find_one(tx, run_id, name, selection), selection)


def read_many_in_blocks(
    tx: Tx, run_id: int, names: Sequence[str], selection: Selection
) -> Iterator[tuple[str, Iterator[PointArray]]]:
    for found in _find(tx, run_id, names, selection):
        yield found.name, _blocks(tx, found, selection)


def read_in_any_order(tx: Tx, run_id: int, name: str) -> Iterator[PointArray]:
    """Little is in memory at once, whatever the steps. A name that the run lacks has no points."""
    for found in _find(tx, run_id, [name], whole := Selection()):
        ids = [chunk.id for chunk in tx.all(_OF_THE_CURVE, series=found.id, **vars(whole))]
        for start in range(0, len(ids), _CHUNKS_AT_ONCE):
            opened = tx.all(_DATA, ids=ids[start : start + _CHUNKS_AT_ONCE])
            yield join(decode_chunk(chunk.data) for chunk in opened)
        yield found.recent


def read_thinned(tx: Tx, run_id: int, name: str, selection: Selection) -> tuple[int, PointArray]:
    """The count before thinning, and the points."""
    return _read(tx, _find_one(tx, run_id, name, selection), selection)


def read_many(tx: Tx, run_id: int, names: Sequence[str], selection: Selection) -> list[Series]:
    """Names that the run does not have are left out."""
    return [
        Series.model_construct(name=name, count=count, **_wire_columns(points))
        for name, count, points in read_arrays(tx, run_id, names, selection)
    ]


def read_arrays(
    tx: Tx, run_id: int, names: Sequence[str], selection: Selection
) -> Iterator[tuple[str, int, PointArray]]:
    """Each series' name, its count before thinning, and its points."""
    for found in _find(tx, run_id, names, selection):
        yield found.name, *_read(tx, found, selection)


def _wire_columns(points: PointArray) -> dict[str, Any]:
    return {
        "steps": points["step"].tolist(),
        "values": points["value"].tolist(),
        "times": (points["time"] / 1000).tolist(),
    }


def _find_one(tx: Tx, run_id: int, name: str, selection: Selection) -> _Found:
    if found := next(_find(tx, run_id, [name], selection), None):
        return found
    names = tx.scalars(sa.select(series.c.name).where(series.c.run_id == run_id))
    raise NotFoundError(f"This run has no series {name!r}.{did_you_mean(name, names)}")


def _find(tx: Tx, run_id: int, names: Sequence[str], selection: Selection) -> Iterator[_Found]:
    rows = {row.name: row for row in tx.all(_NAMED, run=run_id, names=list(names))}
    if not rows:
        return
    unsealed = [
        by_series
        for attempt, by_series in pending(tx, run_id).items()
        if selection.attempt in (None, attempt)
    ]
    for row in (rows[name] for name in dict.fromkeys(names) if name in rows):
        recent = join(by_series[row.id] for by_series in unsealed if row.id in by_series)
        yield _Found(row.name, row.id, row.points, recent)


def _read(tx: Tx, found: _Found, selection: Selection) -> tuple[int, PointArray]:
    most = selection.max_points
    outlined = most is not None and found.length > CHUNKS_EACH * CHUNK_POINTS
    count, points = sample(tx, found.id, found.recent, selection, outlined=outlined)
    return count, along_the_axis(points, selection, most or count)


def _blocks(tx: Tx, found: _Found, selection: Selection) -> Iterator[PointArray]:
    query = _OF_THE_CURVE if selection.attempt is None else _OF_AN_ATTEMPT
    starts = tx.all(query, series=found.id, **vars(selection))
    held = {MAX_STEP: selection.within(found.recent)}
    for end in range(_CHUNKS_AT_ONCE, len(starts) + _CHUNKS_AT_ONCE, _CHUNKS_AT_ONCE):
        opened = tx.all(_DATA, ids=[chunk.id for chunk in starts[end - _CHUNKS_AT_ONCE : end]])
        held |= {chunk_id: selection.within(decode_chunk(data)) for chunk_id, data in opened}
        if end < len(starts):
            ready, held = _before(held, *starts[end])
            yield _merged(ready)
    yield _merged(held)


_ByChunk = dict[int, PointArray]


def _before(held: _ByChunk, step: int, chunk_id: int) -> tuple[_ByChunk, _ByChunk]:
    """The points that precede all of the chunk that starts at this step, and the others."""
    ready, later = {}, {}
    for source, points in held.items():
        early = points["step"] < step + (source < chunk_id)
        if early.all():
            ready[source] = points
        else:
            ready[source], later[source] = points[early], points[~early]
    return ready, later


def _merged(by_chunk: _ByChunk) -> PointArray:
    return in_order(join(by_chunk[source] for source in sorted(by_chunk)), "step")
