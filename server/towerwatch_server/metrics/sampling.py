"""Gather what a chart is thinned from: the coarsest outlines that will do, and chunks elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np
import sqlalchemy as sa
from numpy.lib.recfunctions import append_fields

from towerwatch.wire.base import MAX_STEP
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics.codec import PointArray, decode_chunk, join
from towerwatch_server.metrics.outlining import OUTLINE_POINTS, ROOTS
from towerwatch_server.metrics.selection import Selection
from towerwatch_server.metrics.tables import chunks, outlines
from towerwatch_server.metrics.thinning import in_order, thin

_LEAST_BLOCK = 1 << 18
"""Points. Where no outline will do, chunks are thinned in blocks, so that few are held at once."""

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

    Those at one step are in order of arrival. Without `max_points`, all are returned.
    """
    gathered = _Gathering(tx, series_id, selection, [(MAX_STEP, selection.within(recent))])
    pieces = gathered.pieces
    roots = tx.all(ROOTS, series=series_id) if outlined else []
    gathered.open_chunks(roots[-1].last_chunk + 1 if roots else 0, MAX_STEP)
    if selection.attempt is not None:
        gathered.open_chunks(0, MAX_STEP, superseded=True)
    inner = list(gathered.descend(roots, lambda row: _lies_within(row, selection)))
    count = gathered.left_out + sum(len(points) for _, points in pieces)
    count += sum(row.points for row in inner)
    if inner:
        edges = join(points for _, points in pieces)
        for row in gathered.descend(inner, _fine_enough(inner, edges, count, selection)):
            pieces.append((row.first_chunk, decode_chunk(row.data)))
    return count, join(points for _, points in sorted(pieces, key=itemgetter(0)))


def along_the_axis(points: PointArray, selection: Selection, most: int) -> PointArray:
    """At most so many, in order."""
    points = in_order(points, "step")
    if selection.period is None:
        return thin(points, most)
    points = in_order(points, "time")
    return thin(points, most, selection.period.seconds_at(points["time"]))


@dataclass
class _Gathering:
    tx: Tx
    series: int
    selection: Selection
    pieces: list[_Piece]
    left_out: int = 0
    _block: list[int] = field(default_factory=list)
    """The places in `pieces` of the chunks that were opened since the last thinning."""
    _block_points: int = 0

    def open_chunks(self, first: int, last: int, *, superseded: bool = False) -> None:
        query = _CHUNKS if self.selection.attempt is None else _CHUNKS_OF_AN_ATTEMPT
        bounds = {"first": first, "last": last, "superseded": superseded, **vars(self.selection)}
        for chunk_id, data in self.tx.all(query, series=self.series, **bounds):
            self._block.append(len(self.pieces))
            self.pieces.append((chunk_id, points := self.selection.within(decode_chunk(data))))
            self._block_points += len(points)
            most = self.selection.max_points
            if most and self._block_points >= max(_LEAST_BLOCK, 8 * most):
                self._thin_block(2 * most)

    def _thin_block(self, most: int) -> None:
        """Each point that is kept stays in its own piece, which tells when it arrived."""
        block = sorted(self._block, key=lambda place: self.pieces[place][0])
        points = join(self.pieces[place][1] for place in block)
        numbered = append_fields(points, "number", np.arange(len(points)), usemask=False)
        kept, start = np.zeros(len(points), bool), 0
        kept[along_the_axis(numbered, self.selection, most)["number"]] = True
        for place in block:
            chunk_id, own = self.pieces[place]
            self.pieces[place] = chunk_id, own[kept[start : (start := start + len(own))]]
        self.left_out += len(points) - int(kept.sum())
        self._block, self._block_points = [], 0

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
