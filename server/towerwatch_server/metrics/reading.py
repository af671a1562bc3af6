"""Read series in step order, whole or thinned for a chart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import Series
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import NotFoundError, did_you_mean
from towerwatch_server.metrics.codec import POINT, PointArray, decode_chunk, join
from towerwatch_server.metrics.sealing import pending
from towerwatch_server.metrics.tables import OUTLINE, chunks, series
from towerwatch_server.metrics.thinning import thin

_CHUNKS_AT_ONCE = 2000

# Built once. A comparison reads hundreds of series, and building cost more than running them.
_IDS = sa.select(series.c.name, series.c.id).where(
    series.c.run_id == sa.bindparam("run"), series.c.name.in_(sa.bindparam("names"))
)
_OUTLINES = (
    sa.select(chunks.c.id, *chunks.c[OUTLINE])
    .where(
        chunks.c.series_id == sa.bindparam("series"),
        chunks.c.last_step >= sa.bindparam("from_step"),
        chunks.c.first_step <= sa.bindparam("to_step"),
    )
    .order_by(chunks.c.id)
)
_OF_THE_CURVE = _OUTLINES.where(~chunks.c.superseded)
_OF_AN_ATTEMPT = _OUTLINES.where(chunks.c.attempt == sa.bindparam("attempt"))
_DATA = sa.select(chunks.c.id, chunks.c.data).where(chunks.c.id.in_(sa.bindparam("ids")))


@dataclass(frozen=True)
class Selection:
    max_points: int | None = None
    from_step: int = -MAX_STEP
    to_step: int = MAX_STEP
    attempt: int | None = None
    """All that this attempt wrote, superseded or not, in place of the run's one clean curve."""


def read_one(tx: Tx, run_id: int, name: str, selection: Selection) -> Series:
    if found := read_many(tx, run_id, [name], selection):
        return found[0]
    names = tx.scalars(sa.select(series.c.name).where(series.c.run_id == run_id))
    raise NotFoundError(f"This run has no series {name!r}.{did_you_mean(name, names)}")


def read_many(tx: Tx, run_id: int, names: Sequence[str], selection: Selection) -> list[Series]:
    """Names that the run does not have are left out."""
    return [
        Series.model_construct(name=name, count=count, **wire_columns(points))
        for name, count, points in read_arrays(tx, run_id, names, selection)
    ]


def read_arrays(
    tx: Tx, run_id: int, names: Sequence[str], selection: Selection
) -> Iterator[tuple[str, int, PointArray]]:
    """Each series' name, its count before thinning, and its points."""
    ids = {row.name: row.id for row in tx.all(_IDS, run=run_id, names=list(names))}
    if not ids:
        return
    unsealed = [
        by_series
        for attempt, by_series in pending(tx, run_id).items()
        if selection.attempt in (None, attempt)
    ]
    for name in dict.fromkeys(name for name in names if name in ids):
        recent = join(by_series[ids[name]] for by_series in unsealed if ids[name] in by_series)
        yield name, *_read(tx, ids[name], recent, selection)


def wire_columns(points: PointArray) -> dict[str, Any]:
    return {
        "steps": points["step"].tolist(),
        "values": points["value"].tolist(),
        "times": (points["time"] / 1000).tolist(),
    }


def _read(
    tx: Tx, series_id: int, recent: PointArray, selection: Selection
) -> tuple[int, PointArray]:
    outlines = _outlines(tx, series_id, selection)
    stand_ins = _stand_ins(outlines, selection)
    opened = _open(tx, [chunk.id for chunk in outlines if chunk.id not in stand_ins])
    sealed = [(stand_ins if chunk.id in stand_ins else opened)[chunk.id] for chunk in outlines]
    points = _in_range(join([*sealed, recent]), selection)
    left_out = sum(c.points - len(stand_ins[c.id]) for c in outlines if c.id in stand_ins)
    count = len(points) + left_out
    if (np.diff(points["step"]) < 0).any():
        points = points[np.argsort(points["step"], kind="stable")]
    return count, thin(points, selection.max_points) if selection.max_points else points


def _outlines(tx: Tx, series_id: int, selection: Selection) -> Sequence[Row]:
    query = _OF_THE_CURVE if selection.attempt is None else _OF_AN_ATTEMPT
    return tx.all(query, series=series_id, **vars(selection))


def _stand_ins(outlines: Sequence[Row], selection: Selection) -> dict[int, PointArray]:
    """The two extremes of each chunk that is too narrow for the chart to show more of it."""
    # Steps known to be in the reply. A chunk that spans the range may have no point inside it.
    ends = [
        step
        for chunk in outlines
        for step in (chunk.first_step, chunk.last_step)
        if selection.from_step <= step <= selection.to_step
    ]
    if selection.max_points is None or not ends:
        return {}
    first, last = min(ends), max(ends)
    inner = [chunk for chunk in outlines if first < chunk.first_step and chunk.last_step < last]
    if sum(chunk.points for chunk in inner) <= selection.max_points:
        return {}
    resolution = 2 * (last - first) / selection.max_points
    return {
        chunk.id: np.array(_extremes(chunk), POINT)
        for chunk in inner
        if chunk.last_step - chunk.first_step <= resolution
        and not chunk.non_finite
        # Of two points at one step, the outline does not say which came first.
        and (chunk.low_step != chunk.high_step or chunk.low == chunk.high)
    }


def _extremes(chunk: Row) -> list[tuple[int, int, float]]:
    low = chunk.low_step, chunk.low_time, chunk.low
    return sorted({low, (chunk.high_step, chunk.high_time, chunk.high)})


def _open(tx: Tx, chunk_ids: list[int]) -> dict[int, PointArray]:
    return {
        row.id: decode_chunk(row.data)
        for start in range(0, len(chunk_ids), _CHUNKS_AT_ONCE)
        for row in tx.all(_DATA, ids=chunk_ids[start : start + _CHUNKS_AT_ONCE])
    }


def _in_range(points: PointArray, selection: Selection) -> PointArray:
    inside = (points["step"] >= selection.from_step) & (points["step"] <= selection.to_step)
    return points if inside.all() else points[inside]
