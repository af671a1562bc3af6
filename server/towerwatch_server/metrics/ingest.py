"""Store a batch of points with one appended row, and tell live viewers."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
import sqlalchemy as sa

from towerwatch.wire.metrics import Points
from towerwatch_server.db.batches import delete_in_batches
from towerwatch_server.db.database import Database, Row, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.errors import InvalidError
from towerwatch_server.metrics import summaries
from towerwatch_server.metrics.codec import POINT, PointArray, encode_batch
from towerwatch_server.metrics.live import publish_points
from towerwatch_server.metrics.sealing import CHUNK_POINTS, seal
from towerwatch_server.metrics.tables import batch_ids, pending_batches
from towerwatch_server.monitoring.current import tally_points

BATCH_ID_SECONDS = 7 * 24 * 3600

_MOST_PENDING_BATCHES = 256
_MOST_PENDING_POINTS = 32_768
_NEARLY_A_CHUNK = CHUNK_POINTS * 7 // 8
_BACKLOG = Prepared(
    sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(pending_batches.c.points), 0)).where(
        pending_batches.c.run_id == sa.bindparam("run")
    )
)


def to_arrays(batch: Sequence[Points], now: float) -> dict[str, PointArray]:
    """A name that comes twice has its points joined. One without points is left out."""
    by_name: dict[str, list[Points]] = defaultdict(list)
    for item in batch:
        if item.steps:
            by_name[item.name].append(item)
    # Converted together: a call of NumPy costs as much as thirty numbers.
    steps: list[int] = []
    values: list[float] = []
    times: list[float] = []
    places = {}
    for name, items in by_name.items():
        start = len(steps)
        for item in items:
            steps += item.steps
            values += item.values
            times += item.times or [now] * len(item.steps)
        places[name] = slice(start, len(steps))
    points = np.empty(len(steps), POINT)
    points["step"], points["value"] = steps, values
    points["time"] = np.rint(np.array(times, np.float64) * 1000)
    return {name: points[place] for name, place in places.items()}


def within_limits(
    tx: Tx, run_id: int, by_name: dict[str, PointArray], known: Collection[str]
) -> dict[str, PointArray]:
    """The series that the run has room for. Any others are refused once these are stored.

    A client cannot be relied on to send the rest again, and one stray name must not cost the loss.
    """
    if not (new := [name for name in by_name if name not in known]):
        return by_name
    limits = tx.limits
    short = [name for name in new if len(name) <= limits.name_length]
    room = max(0, limits.series_per_run - summaries.count(tx, run_id))
    if not (refused := set(new) - set(short[:room])):
        return by_name
    # Always the same words, so that a script is warned once.
    cause = (
        f"the run has too many series. {limits.stated('series_per_run')}"
        if len(short) > room
        else f"a name is too long. {limits.stated('name_length')}"
    )
    outcome = "The points of the series past it were left out, and all others were stored"
    tx.late_refusal = InvalidError.field("series", f"{cause} {outcome}")
    return {name: points for name, points in by_name.items() if name not in refused}


def is_new_batch(tx: Tx, run_id: int, batch_id: str | None) -> bool:
    return batch_id is None or tx.insert_new(
        batch_ids, run_id=run_id, batch_id=batch_id, created_at=tx.now
    )


def append(
    tx: Tx,
    run: Row,
    attempt: int,
    by_name: Mapping[str, PointArray],
    step: int,
    known: Mapping[str, Row] | None = None,
) -> int:
    """Returns the number of points. The caller holds the run's lock, and gives its step.

    `known` is what `summaries.named` gives, if the caller has it already.
    """
    count = sum(map(len, by_name.values()))
    if not count:
        return 0
    tx.after_commit.append(partial(tally_points, count))
    if known is None:
        known = summaries.named(tx, run.id, by_name)
    by_series = summaries.absorb(tx, run.id, by_name, known)
    if _is_time_to_seal(tx, run.id, by_series):
        seal(tx, run.id, {attempt: by_series})
    else:
        data = encode_batch(by_series)
        tx.add(pending_batches, run_id=run.id, attempt=attempt, points=count, data=data)
    publish_points(tx, run, step, by_name)
    return count


def forget_old_batch_ids(db: Database) -> None:
    with db.read() as tx:
        cutoff = tx.now - BATCH_ID_SECONDS
    delete_in_batches(db, batch_ids, batch_ids.c.created_at < cutoff)


def _is_time_to_seal(tx: Tx, run_id: int, newest: Mapping[int, PointArray]) -> bool:
    counts = list(map(len, newest.values()))
    batches, points = tx.one(_BACKLOG, run=run_id)
    if not batches and min(counts) >= _NEARLY_A_CHUNK:
        return True  # To wait would be to write them twice, and would make hardly fuller chunks.
    return bool(batches >= _MOST_PENDING_BATCHES or points + sum(counts) > _MOST_PENDING_POINTS)
