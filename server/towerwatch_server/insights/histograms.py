"""Store the histograms of one step as one immutable row, and read them back as arrays."""

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from towerwatch.formats.versions import ByteFormat
from towerwatch.wire.reports import Histograms
from towerwatch.wire.weight_stats import HISTOGRAM_BINS
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.insights import weight_stats
from towerwatch_server.insights.tables import histograms

_FORMAT = ByteFormat("row of histograms", 1)
_HISTOGRAM = np.dtype([("low", "<f8"), ("high", "<f8"), ("counts", "<u4", HISTOGRAM_BINS)])
"""A row is its version and then, deflated, one of these for each weight and for each gradient."""
_STEPS_AT_ONCE = 16


def record(tx: Tx, run_id: int, report: Histograms) -> None:
    layout = weight_stats.layers(tx, run_id)
    sides = (report.weights, report.gradients)[: len(layout.histogram_sides)]
    if any(len(side) != len(layout.param_names) for side in sides):
        raise InvalidError.field("entries", "the histograms do not match the model's tensors")
    rows = [(one.low, one.high, one.counts) for side in sides for one in side]
    data = _FORMAT.marked(zlib.compress(np.array(rows, _HISTOGRAM).tobytes(), level=1))
    tx.insert_new(histograms, run_id=run_id, step=report.step, data=data)


def steps(tx: Tx, run_id: int) -> list[int]:
    query = sa.select(histograms.c.step).filter_by(run_id=run_id)
    return list(tx.scalars(query.order_by(histograms.c.step)))


def blocks(tx: Tx, run_id: int, wanted: Sequence[int]) -> Iterator[NDArray[np.void]]:
    """Of (weights or gradients, tensor, step), a bounded number of the `wanted` steps at a time."""
    sides = len(weight_stats.layers(tx, run_id).histogram_sides)
    query = sa.select(histograms.c.data).filter_by(run_id=run_id).order_by(histograms.c.step)
    for start in range(0, len(wanted), _STEPS_AT_ONCE):
        some = wanted[start : start + _STEPS_AT_ONCE]
        rows = tx.scalars(query.where(histograms.c.step.in_(some)))
        inflated = b"".join(zlib.decompress(_FORMAT.payload(row)) for row in rows)
        yield np.frombuffer(inflated, _HISTOGRAM).reshape(len(rows), sides, -1).transpose(1, 2, 0)


def discard_after(tx: Tx, run_id: int, step: int) -> None:
    tx.execute(histograms.delete().where(histograms.c.run_id == run_id, histograms.c.step > step))


def inherit(tx: Tx, parent_id: int, fork_id: int, step: int) -> None:
    so_far = (histograms.c.run_id == parent_id) & (histograms.c.step <= step)
    tx.copy(histograms, so_far, run_id=fork_id)


def stored_bytes(tx: Tx, run_id: int) -> int:
    return tx.total(sa.func.length(histograms.c.data), histograms.c.run_id == run_id)
