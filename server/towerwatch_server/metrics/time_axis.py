"""Count a run's time as the seconds that it has trained, with its pauses and waits left out."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics.reading import read_arrays
from towerwatch_server.metrics.selection import Selection
from towerwatch_server.queue.tables import attempts, jobs
from towerwatch_server.runs.tables import runs

Span = tuple[float, float]
"""From and to, in Unix seconds."""

_ATTEMPTS = (
    sa.select(*attempts.c["start_step", "started_at", "ended_at"])
    .join(jobs)
    .where(jobs.c.run_id == sa.bindparam("run"), jobs.c.kind == "train")
    .order_by(attempts.c.number)
)


@dataclass(frozen=True)
class TimeAxis:
    spans: list[Span]
    """In order, and at least one."""

    @property
    def restarts(self) -> list[float]:
        return list(accumulate(end - start for start, end in self.spans[:-1]))

    def seconds_at(self, milliseconds: NDArray[np.int64]) -> NDArray[np.float64]:
        """A script's own times may lie before its run's start, and are then below 0."""
        times, (starts, ends) = milliseconds / 1000, np.array(self.spans).T
        span = np.maximum(0, np.searchsorted(starts, times, "right") - 1)
        earlier = np.array([0, *self.restarts])[span]
        return np.asarray(earlier + np.minimum(times, ends[span]) - starts[span]).round(3)


def time_axis(tx: Tx, run: Row) -> TimeAxis:
    return TimeAxis(_spans(tx, run) or [(run.started_at or run.created_at, math.inf)])


def attempts_of(tx: Tx, run: Row) -> list[Row]:
    return [] if run.kind == "tracked" else list(tx.all(_ATTEMPTS, run=run.id))


def _spans(tx: Tx, run: Row) -> list[Span]:
    own = [(each.started_at, each.ended_at or math.inf) for each in attempts_of(tx, run)]
    return [*_inherited(tx, run), *own]


def _inherited(tx: Tx, fork: Row) -> list[Span]:
    """The parent's time up to the checkpoint. Once that run is purged, its pauses are unknown."""
    if fork.parent_uid is None:
        return []
    before = Selection(max_points=7, to_step=fork.parent_position["step"])
    losses = read_arrays(tx, fork.id, ("train/loss", "val/loss"), before)
    times = [time / 1000 for _, _, points in losses for time in points["time"].tolist()]
    if not times:
        return []
    parent = tx.first(runs.select().where(runs.c.uid == fork.parent_uid))
    spans = (parent and _spans(tx, parent)) or [(min(times), math.inf)]
    return [(start, min(end, max(times))) for start, end in spans if start <= max(times)]
