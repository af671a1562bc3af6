"""Move runs to the trash, bring them back, and purge them for good."""

import logging

import sqlalchemy as sa

from towerwatch.spec.changes import value_at
from towerwatch_server.backend import Backend
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.db.batches import delete_in_batches
from towerwatch_server.db.database import Database, Row, Tx
from towerwatch_server.errors import ConflictError, RefusalError
from towerwatch_server.events.tables import events
from towerwatch_server.inferences import control as inferences
from towerwatch_server.insights.tables import log_points
from towerwatch_server.logs.tables import log_pieces
from towerwatch_server.metrics.history import series_of
from towerwatch_server.metrics.tables import batch_ids, chunks
from towerwatch_server.queue import jobs
from towerwatch_server.runs import control
from towerwatch_server.runs.lookup import lock_run_and_job
from towerwatch_server.runs.tables import runs

log = logging.getLogger(__name__)


def move_to_trash(tx: Tx, run: Row, job: Row | None) -> None:
    """A run that is queued or training is cancelled. A paused one can go on once restored."""
    if job is not None and job.state != "idle":
        control.cancel(tx, run, job)
    inferences.cancel_all(tx, run.id)
    if run.deleted_at is None:
        tx.update(runs, run.id, deleted_at=tx.now)


def restore(tx: Tx, run: Row) -> None:
    tx.update(runs, run.id, deleted_at=None)


def move_tracked_runs(tx: Tx, project_id: int, *, into_trash: bool) -> None:
    """All of a project's, in or out. They have no jobs to cancel, so one statement does it."""
    ids = sa.select(runs.c.id).filter_by(project_id=project_id, kind="tracked", purging=False)
    ids = ids.where(runs.c.deleted_at.is_(None) if into_trash else runs.c.deleted_at.is_not(None))
    locked = runs.c.id.in_(ids.order_by(runs.c.id).with_for_update(key_share=True))
    tx.execute(runs.update().where(locked).values(deleted_at=tx.now if into_trash else None))


def purge(db: Database, ref: str, deleted_before: float | None = None) -> None:
    """The run vanishes at once. Its rows go in short transactions, and its blobs at a sweep."""
    with db.write() as tx:
        run, job = lock_run_and_job(tx, ref)
        if deleted_before is not None and not (run.deleted_at and run.deleted_at < deleted_before):
            return
        if pinned := [row.uid[:8] for row in checkpoints.of_run(tx, run.id) if row.pinned]:
            raise ConflictError(f"Unpin the run's pinned checkpoints first: {', '.join(pinned)}.")
        if job is not None:
            jobs.discard(tx, job)
        inferences.delete_all(tx, run.id)
        tx.update(runs, run.id, purging=True, deleted_at=tx.now)
    log.info("The run %s is deleted for good.", run.uid)
    _delete_rows(db, run)


def empty_trash(backend: Backend) -> None:
    """Purge what has been in the trash long enough, and finish any purge that was cut short."""
    with backend.db.read() as tx:
        cutoff = tx.now - backend.settings.trash_days * 86400
        unfinished = tx.all(runs.select().where(runs.c.deleted_at.is_not(None), runs.c.purging))
        old = sa.select(runs.c.uid).where(runs.c.deleted_at < cutoff, ~runs.c.purging)
        due = tx.scalars(old.where(~checkpoints.has_pins(runs.c.id)))
    for run in unfinished:
        _delete_rows(backend.db, run)
    for uid in due:
        try:
            purge(backend.db, uid, deleted_before=cutoff)
        except RefusalError:  # pinned or purged meanwhile
            continue


def _delete_rows(db: Database, run: Row) -> None:
    delete_in_batches(db, chunks, chunks.c.series_id.in_(series_of(run.id)))
    for table in (events, log_pieces, log_points, batch_ids):
        delete_in_batches(db, table, table.c.run_id == run.id)
    with db.write() as tx:
        tx.execute(runs.delete().where(runs.c.id == run.id))
        # The runs whose checkpoints it began from may now drop them.
        sources = [run.parent_uid, value_at(run.spec or {}, "init.run")]
        found = sa.select(runs.c.id).where(runs.c.uid.in_([uid for uid in sources if uid]))
        for source_id in tx.scalars(found.order_by(runs.c.id)):
            if source := tx.lock(runs, source_id):
                checkpoints.prune(tx, source)
