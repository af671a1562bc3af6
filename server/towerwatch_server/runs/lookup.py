"""Find a run by its id or a unique prefix of it."""

from collections.abc import Sequence

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prefixes import find_by_prefix
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.queue.jobs import lock_training_job
from towerwatch_server.runs.tables import runs

_BY_WHOLE_IDS = runs.select().where(~runs.c.purging, runs.c.uid.in_(sa.bindparam("refs")))
_LOCKED_BY_WHOLE_ID = Prepared(
    runs.select()
    .where(~runs.c.purging, runs.c.uid == sa.bindparam("ref"))
    .with_for_update(key_share=True)
)


def find_run(tx: Tx, ref: str) -> Row:
    """Runs in the trash are found too."""
    return find_by_prefix(tx, runs.select().where(~runs.c.purging), runs.c.uid, ref, "run")


def find_runs(tx: Tx, refs: Sequence[str]) -> list[Row]:
    """Those that are given by their whole ids take one query."""
    whole = tx.all(_BY_WHOLE_IDS, refs=list(refs))
    by_id = {run.uid: run for run in whole}
    return [by_id.get(ref) or find_run(tx, ref) for ref in refs]


def lock_run(tx: Tx, ref: str) -> Row:
    return tx.first(_LOCKED_BY_WHOLE_ID, ref=ref) or _lock(tx, find_run(tx, ref))


def lock_run_and_job(tx: Tx, ref: str) -> tuple[Row, Row | None]:
    """The job first, which is the order that a worker's writes lock them in."""
    run = find_run(tx, ref)
    job = lock_training_job(tx, run.id)
    return _lock(tx, run), job


def require_out_of_trash(run: Row) -> Row:
    if run.deleted_at is not None:
        raise ConflictError("The run is in the trash. Restore it first.")
    return run


def _lock(tx: Tx, found: Row) -> Row:
    run = tx.lock(runs, found.id)
    if run is None or run.purging:
        raise NotFoundError(f"There is no run {found.uid!r}.")
    return run
