"""Each class's mean loss over the epochs. The worker sums them up, so no file is read."""

import sqlalchemy as sa

from towerwatch.wire.datasets import Split
from towerwatch.wire.examples import ClassLosses
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import NotFoundError
from towerwatch_server.examples import lookup
from towerwatch_server.examples.tables import example_tables


def over_epochs(tx: Tx, run: Row, split: Split) -> ClassLosses:
    recording = lookup.find(tx, run, split)
    if recording.kind != "pictures":
        raise NotFoundError(
            "A case has a class for each voxel, so its loss belongs to none. "
            "The series val/dice/CLASS follow each class of a segmenter."
        )
    if not recording.watched:
        recording.require_any()
    columns, classes = example_tables.c, recording.classes
    query = sa.select(*columns["epoch", "step", "class_losses"]).filter_by(
        run_id=run.id, split=split
    )
    rows = [row for row in tx.all(query.order_by(columns.epoch)) if row.class_losses]
    return ClassLosses(
        split=recording.split,
        classes=classes,
        epochs=[row.epoch for row in rows],
        steps=[row.step for row in rows],
        losses=[[row.class_losses[number] for row in rows] for number in range(len(classes))],
    )
