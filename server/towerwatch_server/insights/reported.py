"""Store what a tracked run's script says of its model. The caller holds the run's lock."""

from itertools import zip_longest

import sqlalchemy as sa

from towerwatch.wire.insights import NewConfusion, NewLogPoint
from towerwatch.wire.reports import Histograms, LogPoint
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import ConflictError
from towerwatch_server.insights import confusion, histograms, tables, weight_stats
from towerwatch_server.insights.tables import epochs
from towerwatch_server.insights.weight_stats import Layout


def put_confusion(tx: Tx, run_id: int, new: NewConfusion) -> None:
    own = epochs.c.run_id == run_id
    epoch = (
        new.epoch
        # So that sending it again changes nothing.
        or tx.scalar(sa.select(epochs.c.epoch).where(own, epochs.c.step == new.step))
        or 1 + (tx.scalar(sa.select(sa.func.max(epochs.c.epoch)).where(own)) or 0)
    )
    tx.execute(epochs.delete().where(own, (epochs.c.step == new.step) | (epochs.c.epoch == epoch)))
    tx.insert(
        epochs,
        run_id=run_id,
        step=new.step,
        epoch=epoch,
        metrics={},
        confusion=confusion.packed(new.matrix),
        classes=new.classes,
    )


def put_log_point(tx: Tx, run_id: int, new: NewLogPoint) -> None:
    layout = Layout(
        param_names=list(new.tensors),
        param_shapes=list(new.tensors.values()),
        activation_names=[],
        activation_shapes=[],
        measured=tuple(sorted(new.statistics)),
    )
    if not tx.insert_new(tables.layouts, run_id=run_id, layers=layout, variables=[]):
        _require_same(weight_stats.layers(tx, run_id), layout)
    for table in (tables.log_points, tables.histograms):
        tx.execute(table.delete().filter_by(run_id=run_id, step=new.step))
    weight_stats.record(tx, run_id, LogPoint(step=new.step, statistics=new.statistics))
    if new.weights is not None:
        found = Histograms(step=new.step, weights=new.weights, gradients=new.gradients or [])
        histograms.record(tx, run_id, found)


def _require_same(first: Layout, now: Layout) -> None:
    if first.measured != now.measured:
        raise ConflictError(
            f"The run's log points have {', '.join(first.measured)}, and so must this one."
        )
    for old, new in zip_longest(_tensors(first), _tensors(now), fillvalue="nothing"):
        if old != new:
            raise ConflictError(
                f"A run has the statistics of one model. Where its first log point has {old}, "
                f"this one has {new}. Track another run for another model."
            )


def _tensors(layout: Layout) -> list[str]:
    pairs = zip(layout.param_names, layout.param_shapes, strict=True)
    return [f"{name} {shape}" for name, shape in pairs]
