"""Find the run that a request names, to read it or to write to it."""

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.runs import tracked
from towerwatch_server.runs.lookup import find_run
from towerwatch_server.runs.tables import runs, tags

_PARENT = sa.select(tags.c.text).filter_by(run_id=sa.bindparam("inner"), key="mlflow.parentRunId")
_OUTER = (
    runs.select()
    .filter_by(uid=_PARENT.scalar_subquery(), kind="tracked", deleted_at=None)
    .where(runs.c.state.in_(("running", "lost")))
    .with_for_update(key_share=True, skip_locked=True)  # whoever holds it is writing to it
)


def find(tx: Tx, run_id: str) -> Row:
    """By its whole id: MLflow has no prefixes, so a short id is a mistake."""
    if len(run_id) != 32:
        raise NotFoundError(f"There is no run {run_id[:100]!r}.")
    return find_run(tx, run_id)


def find_tracked(tx: Tx, run_id: str) -> Row:
    run = find(tx, run_id)
    if run.kind != "tracked":
        raise ConflictError(
            f"Towerwatch trains the run {run.name!r} itself, so MLflow's clients can only read it."
        )
    return run


def writing_to(tx: Tx, run_id: str) -> Row:
    """The run, locked. MLflow's clients send no heartbeat, so each write counts as one."""
    run = tracked.heartbeat(tx, find_tracked(tx, run_id).uid)
    _hear_outer_runs(tx, run)
    return tx.get(runs, run.id) if run.state == "lost" else run


def _hear_outer_runs(tx: Tx, inner: Row) -> None:
    """A sweep's own run may log nothing for days, while those nested in it do."""
    heard = {inner.id}
    while outer := tx.first(_OUTER.params(inner=inner.id)):
        if outer.id in heard:
            return
        tracked.hear(tx, outer)
        heard.add(outer.id)
        inner = outer
