"""Keep a tree of thinned copies above a series' chunks, so that a chart reads little of any length.

The outlines without a parent cover the curve's chunks from the first on, each once. They leave out
at least the last chunk, which may still be topped up.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.metrics.codec import PointArray, decode_chunk, encode_chunk, join
from towerwatch_server.metrics.tables import chunks, outlines
from towerwatch_server.metrics.thinning import in_order, thin

OUTLINE_POINTS = 512
CHUNKS_EACH = 16
_OUTLINES_EACH = 8

_IS_ROOT = sa.and_(outlines.c.series_id == sa.bindparam("series"), outlines.c.parent.is_(None))
ROOTS = outlines.select().where(_IS_ROOT).order_by(outlines.c.last_chunk)

_OUTLINED = sa.select(sa.func.coalesce(sa.func.max(outlines.c.last_chunk), 0)).where(_IS_ROOT)
_LIVE = (
    sa.select(chunks.c.id)
    .where(chunks.c.series_id == sa.bindparam("series"), ~chunks.c.superseded)
    .order_by(chunks.c.id)
)
_BARE = Prepared(_LIVE.where(chunks.c.id > _OUTLINED.scalar_subquery()))
_PARTS = _LIVE.add_columns(chunks.c.attempt, chunks.c.data).where(
    chunks.c.id.between(sa.bindparam("first"), sa.bindparam("last"))
)
_ADD = outlines.insert().returning(outlines)


def extend(tx: Tx, series_id: int) -> None:
    """Outline the chunks that have none yet, as far as they make whole groups."""
    bare = [row.id for row in tx.all(_BARE, series=series_id)]
    if len(bare) <= CHUNKS_EACH:
        return
    roots = list(tx.all(ROOTS, series=series_id))
    for end in range(CHUNKS_EACH, len(bare), CHUNKS_EACH):
        parts = tx.all(_PARTS, series=series_id, first=bare[end - CHUNKS_EACH], last=bare[end - 1])
        roots += tx.all(_ADD, series_id=series_id, **_of_chunks(parts))
        while len(roots) >= _OUTLINES_EACH and roots[-_OUTLINES_EACH].level == roots[-1].level:
            parts = roots[-_OUTLINES_EACH:]
            roots[-_OUTLINES_EACH:] = tx.all(_ADD, series_id=series_id, **_of_outlines(parts))
            adopted = outlines.update().where(outlines.c.id.in_(part.id for part in parts))
            tx.execute(adopted.values(parent=roots[-1].id))


def drop_from(tx: Tx, series_id: int, chunk_id: int) -> None:
    """Remove the outlines of this chunk and of all later ones, which are about to change."""
    of_series = outlines.c.series_id == series_id
    stale = sa.and_(of_series, outlines.c.last_chunk >= chunk_id)
    orphans = outlines.c.parent.in_(sa.select(outlines.c.id).where(stale))
    tx.execute(outlines.update().where(of_series, orphans).values(parent=None))
    tx.execute(outlines.delete().where(stale))


def _of_chunks(parts: Sequence[Row]) -> dict[str, Any]:
    points = _points_of(parts)
    return _thinned(points) | {
        "level": 1,
        "first_chunk": parts[0].id,
        "last_chunk": parts[-1].id,
        "points": len(points),
        "first_attempt": min(part.attempt for part in parts),
        "last_attempt": max(part.attempt for part in parts),
        "first_time": int(points["time"].min()),
        "last_time": int(points["time"].max()),
    }


def _of_outlines(parts: Sequence[Row]) -> dict[str, Any]:
    columns = _thinned(_points_of(parts))
    if any(part.longest_gap is None for part in parts):
        columns["longest_gap"] = None
    for name in ("chunk", "attempt", "time"):
        columns[f"first_{name}"] = min(getattr(part, f"first_{name}") for part in parts)
        columns[f"last_{name}"] = max(getattr(part, f"last_{name}") for part in parts)
    return columns | {"level": parts[0].level + 1, "points": sum(part.points for part in parts)}


def _points_of(parts: Sequence[Row]) -> PointArray:
    return in_order(join(decode_chunk(part.data) for part in parts), "step")


def _thinned(points: PointArray) -> dict[str, Any]:
    kept = thin(points, OUTLINE_POINTS)
    goes_back = (np.diff(points["time"]) < 0).any()
    return {
        "first_step": int(points["step"][0]),
        "last_step": int(points["step"][-1]),
        "longest_gap": None if goes_back else int(np.diff(kept["time"]).max()),
        "data": encode_chunk(kept),
    }
