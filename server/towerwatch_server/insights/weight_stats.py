"""Store each log point's statistics as one immutable row, and read them back as arrays."""

from collections.abc import Iterator, Sequence

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from towerwatch.formats.versions import ByteFormat
from towerwatch.wire.checkpoints import Variable
from towerwatch.wire.reports import LogPoint, Started
from towerwatch.wire.weight_stats import (
    ACTIVATION_STATISTICS,
    PARAMETER_STATISTICS,
    Statistic,
    WatchedLayers,
)
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.insights.tables import histograms, layouts, log_points

Block = dict[Statistic, NDArray[np.float32]]
"""For each statistic, a row per tensor and a column per log point."""

_FORMAT = ByteFormat("row of weight statistics", 1)
_POINTS_AT_ONCE = 256


class Layout(WatchedLayers):
    """What each of a run's log points holds."""

    measured: tuple[Statistic, ...] = (*PARAMETER_STATISTICS, *ACTIVATION_STATISTICS)
    """A tracked run has only those that its script can know."""

    @property
    def histogram_sides(self) -> tuple[str, ...]:
        return ("weight", "gradient") if "gradnorms" in self.measured else ("weight",)


def describe_model(tx: Tx, run_id: int, started: Started) -> None:
    """A fork may watch other layers, and a plugin may have been edited since the last attempt.

    Stored rows have no names, so those of other layers would be read as the wrong ones'.
    """
    before, now = layers(tx, run_id), Layout(**dict(started.layers))
    if row_names(before) != row_names(now):
        tx.execute(log_points.delete().filter_by(run_id=run_id))
    if before.param_names != now.param_names:
        tx.execute(histograms.delete().filter_by(run_id=run_id))
    tx.execute(layouts.delete().filter_by(run_id=run_id))
    tx.insert(layouts, run_id=run_id, layers=started.layers, variables=started.variables)


def layers(tx: Tx, run_id: int) -> Layout:
    """Empty until the run's first attempt has built its model."""
    stored = tx.scalar(sa.select(layouts.c.layers).filter_by(run_id=run_id))
    empty = Layout(param_names=[], param_shapes=[], activation_names=[], activation_shapes=[])
    return Layout.model_validate(stored) if stored else empty


def variables(tx: Tx, run_id: int) -> list[Variable]:
    stored = tx.scalar(sa.select(layouts.c.variables).filter_by(run_id=run_id))
    return [Variable.model_validate(variable) for variable in stored or []]


def row_names(watched: Layout) -> dict[Statistic, list[str]]:
    """What each statistic's rows stand for, in the order they are stored."""
    of_parameters = dict.fromkeys(PARAMETER_STATISTICS, watched.param_names)
    names = of_parameters | dict.fromkeys(ACTIVATION_STATISTICS, watched.activation_names)
    return {key: rows for key, rows in names.items() if key in watched.measured}


def record(tx: Tx, run_id: int, point: LogPoint) -> None:
    names = row_names(layers(tx, run_id))
    if any(len(point.statistics.get(key, [])) != len(rows) for key, rows in names.items()):
        raise InvalidError.field("entries", "the statistics do not match the model's tensors")
    with np.errstate(over="ignore"):  # Beyond float32 is infinite.
        values = np.array([one for key in names for one in point.statistics.get(key, [])], "<f4")
    tx.insert_new(log_points, run_id=run_id, step=point.step, data=_FORMAT.marked(values.tobytes()))


def steps(tx: Tx, run_id: int) -> list[int]:
    query = sa.select(log_points.c.step).filter_by(run_id=run_id)
    return list(tx.scalars(query.order_by(log_points.c.step)))


def blocks(tx: Tx, run_id: int, watched: Layout, wanted: Sequence[int]) -> Iterator[Block]:
    """The statistics at the `wanted` steps, a bounded number of them at a time."""
    names = row_names(watched)
    ends = np.cumsum([len(rows) for rows in names.values()])
    query = sa.select(log_points.c.data).filter_by(run_id=run_id).order_by(log_points.c.step)
    for start in range(0, len(wanted), _POINTS_AT_ONCE):
        some = wanted[start : start + _POINTS_AT_ONCE]
        rows = tx.scalars(query.where(log_points.c.step.in_(some)))
        matrix = np.stack([np.frombuffer(_FORMAT.payload(row), "<f4") for row in rows], axis=1)
        yield dict(zip(names, np.split(matrix, ends[:-1]), strict=True))


def discard_after(tx: Tx, run_id: int, step: int) -> None:
    tx.execute(log_points.delete().where(log_points.c.run_id == run_id, log_points.c.step > step))


def inherit_layout(tx: Tx, parent_id: int, fork_id: int) -> None:
    tx.copy(layouts, layouts.c.run_id == parent_id, run_id=fork_id)


def inherit(tx: Tx, parent_id: int, fork_id: int, step: int) -> None:
    so_far = (log_points.c.run_id == parent_id) & (log_points.c.step <= step)
    tx.copy(log_points, so_far, run_id=fork_id)


def stored_bytes(tx: Tx, run_id: int) -> int:
    return tx.total(sa.func.length(log_points.c.data), log_points.c.run_id == run_id)
