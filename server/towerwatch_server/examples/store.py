"""Keep each epoch's tables of examples, rewind them, and hand them on to forks."""

import sqlalchemy as sa

from towerwatch.wire.reports import EpochExamples
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.examples.tables import example_tables


def record(tx: Tx, run: Row, report: EpochExamples, table_blob_id: int) -> None:
    tx.insert_new(
        example_tables,
        run_id=run.id,
        split=report.split,
        epoch=report.epoch,
        step=report.step,
        table_blob_id=table_blob_id,
        index_blob_id=tx.get(datasets, run.dataset_id).index_blob_id,
        class_losses=report.class_losses,
        margins=report.margins,
    )


def discard_after(tx: Tx, run_id: int, step: int) -> None:
    tx.execute(example_tables.delete().filter_by(run_id=run_id).where(example_tables.c.step > step))


def inherit(tx: Tx, parent_id: int, fork_id: int, step: int) -> None:
    so_far = (example_tables.c.run_id == parent_id) & (example_tables.c.step <= step)
    tx.copy(example_tables, so_far, run_id=fork_id)


def stored_bytes(tx: Tx, run_id: int) -> int:
    used = sa.select(example_tables.c.table_blob_id).filter_by(run_id=run_id)
    return tx.total(blobs.c.size, blobs.c.id.in_(used))
