"""Gather what a chart is thinned from: the coarsest outlines that will do, and chunks elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import sqlalchemy as sa

from towerwatch.wire.base import MAX_STEP
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics.codec import PointArray, decode_chunk, join
from towerwatch_server.metrics.outlining import OUTLINE_POINTS, ROOTS
from towerwatch_server.metrics.selection import Selection
from towerwatch_server.metrics.tables import chunks, outlines

_Piece = tuple[int, PointArray]
"""Points, after the id of the first chunk that they are from, which tells when they arrived."""

_CHILDREN = outlines.select().where(
    outlines.c.series_id == sa.bindparam("series"), outlines.c.parent.in_(sa.bindparam("parents"))
)
_CHUNKS = sa.select(chunks.c.id, chunks.c.data).where(
    chunks.c.series_id == sa.bindparam("series"),
    chunks.c.superseded == sa.bindparam("superseded"),
    chunks.c.id.between(sa.bindparam("first"), sa.bindparam("last")),
    chunks.c.last_step >= sa.bindparam("from_step"),
    chunks.c.first_step <= sa.bindparam("to_step"),
)
_CHUNKS_OF_AN_ATTEMPT = _CHUNKS.where(chunks.c.attempt == sa.bindparam("attempt"))


def sample(
    tx: Tx, series_id: int, recent: PointArray, selection: Selection, *, outlined: bool
) -> tuple[int, PointArray]:
    """The count of the selected points, and enough of them to thin to `max_points`.

    Those at one step are in order of arrival. Unless `outlined`, all of them are returned.
    """
    gathered = _Gathering(tx, series_id, selection, [(MAX_STEP, selection.within(recent))])
    pieces = gathered.pieces
    roots = tx.all(ROOTS, series=series_id) if outlined else []
    gathered.open_chunks(roots[-1].last_chunk + 1 if roots else 0, MAX_STEP)
    if selection.attempt is not None:
        gathered.open_chunks(0, MAX_STEP, superseded=True)
    inner = list(gathered.descend(roots, lambda row: _lies_within(row, selection)))
    count = sum(len(points) for _, points in pieces) + sum(row.points for row in inner)
    if inner:
        edges = join(points for _, points in pieces)
        for row in gathered.descend(inner, _fine_enough(inner, edges, count, selection)):
            pieces.append((row.first_chunk, decode_chunk(row.data)))
    return count, join(points for _, points in sorted(pieces, key=itemgetter(0)))


@dataclass(frozen=True)
class _Gathering:
    tx: Tx
    series: int
    selection: Selection
    pieces: list[_Piece]

    def open_chunks(self, first: int, last: int, *, superseded: bool = False) -> None:
        query = _CHUNKS if self.selection.attempt is None else _CHUNKS_OF_AN_ATTEMPT
        bounds = {"first": first, "last": last, "superseded": superseded, **vars(self.selection)}
        for chunk_id, data in self.tx.all(query, series=self.series, **bounds):
            self.pieces.append((chunk_id, self.selection.within(decode_chunk(data))))

    def descend(self, rows: Sequence[Row], will_do: Callable[[Row], bool]) -> Iterator[Row]:
        """Outlines that will do, of these or below them. Where none does, chunks are opened."""
        while rows:
            parents = []
            for row in (row for row in rows if _touches(row, self.selection)):
                if will_do(row):
                    yield row
                elif row.level == 1:
                    self.open_chunks(row.first_chunk, row.last_chunk)
                else:
                    parents.append(row.id)
            rows = self.tx.all(_CHILDREN, series=self.series, parents=parents) if parents else []


def _fine_enough(
    inner: list[Row], edges: PointArray, count: int, selection: Selection
) -> Callable[[Row], bool]:
    """An outline must have as many points as the chart has for its stretch."""
    most, period = selection.max_points or count, selection.period
    share, along = OUTLINE_POINTS / most, "time" if period else "step"
    ends = [getattr(row, f"{end}_{along}") for row in inner for end in ("first", "last")]
    places = np.concatenate([edges[along], ends])
    low, high = bounds = np.array([places.min(), places.max()])
    if period is None:
        widest = share * (high - low)
        return lambda row: row.points <= share * count and row.last_step - row.first_step <= widest
    # It was thinned by step, so by time it may be dense in one part and sparse in another. A chart
    # has two points in each stretch, and may have two stretches between one point and the next.
    longest = 4 * 1000 * np.ptp(period.seconds_at(bounds)) / most
    return lambda row: (
        row.points <= share * count and row.longest_gap is not None and row.longest_gap <= longest
    )


def _touches(row: Row, selection: Selection) -> bool:
    return all(first <= high and low <= last for first, last, low, high in _spans(row, selection))


def _lies_within(row: Row, selection: Selection) -> bool:
    return all(low <= first and last <= high for first, last, low, high in _spans(row, selection))


def _spans(row: Row, selection: Selection) -> Iterator[tuple[float, float, float, float]]:
    """For each thing that is selected by: the outline's ends, then the selection's."""
    yield row.first_step, row.last_step, selection.from_step, selection.to_step
    if selection.attempt is not None:
        yield row.first_attempt, row.last_attempt, selection.attempt, selection.attempt
    if period := selection.period:
        first, last = period.seconds_at(np.array([row.first_time, row.last_time]))
        yield first, last, period.start, period.end
