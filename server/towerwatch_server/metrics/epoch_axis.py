"""Count a run's steps in epochs. An epoch's last step is at its number, so training begins at 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import Position, first_position, last_step
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.insights.tables import epochs
from towerwatch_server.metrics.codec import PointArray
from towerwatch_server.metrics.reading import read_arrays
from towerwatch_server.metrics.selection import Selection

Floats = NDArray[np.float64]
Knots = dict[int, float]
"""The epochs done at some steps."""

_COUNTERS = ("epoch", "train/epoch")
_COUNTER_POINTS = 20_000


@dataclass(frozen=True)
class EpochAxis:
    """Straight between the knots, and at the nearest pace beyond them. Both columns rise."""

    steps: Floats
    epochs: Floats

    def epochs_at(self, steps: NDArray[Any]) -> Floats:
        return _along(steps, self.steps, self.epochs)

    def steps_at(self, epochs: NDArray[Any]) -> Floats:
        return _along(epochs, self.epochs, self.steps)


def epoch_axis(tx: Tx, run: Row) -> EpochAxis | None:
    """None for a script that tells of no epochs, or whose count of them goes back."""
    knots = _reported(tx, run) if run.kind == "tracked" else _planned(tx, run)
    if len(knots) < 2:
        return None
    steps, done = np.array(sorted(knots.items()), np.float64).T
    return EpochAxis(steps, done) if (np.diff(done) > 0).all() else None


def _along(at: NDArray[Any], given: Floats, wanted: Floats) -> Floats:
    left = np.clip(np.searchsorted(given, at, "right") - 1, 0, len(given) - 2)
    rise, length = np.diff(wanted)[left], np.diff(given)[left]
    return np.asarray(wanted[left] + (at - given[left]) * rise / length)


def _planned(tx: Tx, run: Row) -> Knots:
    """A fork may have another batch size, so what it inherited goes by the validations in it."""
    spec = ResolvedSpec.model_validate(run.spec)
    examples = tx.get(datasets, run.dataset_id).facts["splits"]["train"]
    first = first_position(spec)
    start = Position.model_validate(run.parent_position) if run.parent_position else first
    knots = {first.step: 0.0, start.step: start.epoch - 1 + start.offset / examples}
    if start != first:
        before = _validated(tx, run).items()
        knots |= {step: n for step, n in before if step < start.step and n < knots[start.step]}
    for epoch in (start.epoch, start.epoch + 1):
        until = spec.model_copy(update={"epochs": epoch, "max_steps": None})
        knots[last_step(until, examples, start)] = epoch
    return knots


def _validated(tx: Tx, run: Row) -> Knots:
    """An epoch that was cut short and then taken up again has two rows."""
    query = sa.select(sa.func.max(epochs.c.step), epochs.c.epoch).filter_by(run_id=run.id)
    return {row[0]: row.epoch for row in tx.all(query.group_by(epochs.c.epoch))}


def _reported(tx: Tx, run: Row) -> Knots:
    counter = next(read_arrays(tx, run.id, _COUNTERS, Selection(_COUNTER_POINTS)), None)
    knots = _counted(counter[2], run) if counter else _validated(tx, run)
    if knots and knots[min(knots)] > 0:
        knots[min(0, min(knots) - 1)] = 0
    return knots


def _counted(points: PointArray, run: Row) -> Knots:
    """Fractions are epochs done, as Transformers logs them. Whole numbers name the epoch."""
    points = points[np.abs(points["value"]) < 2**31]
    if not len(points):
        return {}
    ends = points[np.diff(points["value"], append=np.inf) != 0]
    done = ends["value"]
    if (done % 1 == 0).all():
        done = done + (done[0] == 0)
        # Where the number is logged all along, as by Lightning, the last epoch may be under way.
        if len(ends) < len(points) and (len(ends) > 1 or run.state == "running"):
            ends, done = ends[:-1], done[:-1]
    return dict(zip(ends["step"].tolist(), done.tolist(), strict=True))
