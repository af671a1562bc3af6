"""Runs that are trained elsewhere and only report here."""

import sqlalchemy as sa

from towerwatch.wire.metrics import MetricsBatch
from towerwatch.wire.runs import Finish
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError
from towerwatch_server.metrics import ingest, summaries
from towerwatch_server.metrics.codec import join
from towerwatch_server.runs import states
from towerwatch_server.runs.lookup import lock_run, require_out_of_trash
from towerwatch_server.runs.tables import runs

_ALIVE = sa.and_(runs.c.kind == "tracked", runs.c.state == "running")


def heartbeat(tx: Tx, ref: str) -> Row:
    run = _lock_tracked(tx, ref)
    hear(tx, run)
    return run


def hear(tx: Tx, locked: Row) -> None:
    tx.update(runs, locked.id, heard_at=tx.now)
    if locked.state == "lost":
        states.move(tx, locked, "running")


def log_metrics(tx: Tx, ref: str, batch: MetricsBatch) -> int:
    """Returns the number of points stored. A run that has finished still takes them."""
    return store_metrics(tx, heartbeat(tx, ref), batch)


def store_metrics(tx: Tx, run: Row, batch: MetricsBatch) -> int:
    """The caller holds the run's lock."""
    if not ingest.is_new_batch(tx, run.id, batch.batch_id):
        return 0
    by_name = ingest.to_arrays(batch.series, tx.now)
    known = summaries.named(tx, run.id, by_name)
    by_name = ingest.within_limits(tx, run.id, by_name, known)
    # Readings of the machine may have a count of their own, as MLflow's do.
    of_training = join(points for name, points in by_name.items() if not name.startswith("system/"))
    step = int(of_training["step"].max(initial=run.step))
    if step != run.step:
        tx.update(runs, run.id, step=step)
    return ingest.append(tx, run, 0, by_name, step, known)


def finish(tx: Tx, ref: str, request: Finish) -> None:
    run = _lock_tracked(tx, ref)
    if run.state != request.state:
        states.move(tx, run, request.state, request.reason)
    elif request.reason not in (None, run.state_reason):
        states.explain(tx, run, request.reason)
    if request.ended_at is not None:
        tx.update(runs, run.id, ended_at=request.ended_at.timestamp())


def reopen(tx: Tx, run: Row) -> None:
    tx.update(runs, run.id, heard_at=tx.now)
    if run.state != "running":
        states.reopen(tx, run)


def mark_silent_runs_lost(tx: Tx, usual_seconds: float) -> None:
    allowed = sa.func.coalesce(runs.c.silence_seconds, usual_seconds)
    silent = runs.select().where(_ALIVE, runs.c.heard_at + allowed < tx.now)
    for run in tx.all(silent.with_for_update(key_share=True, skip_locked=True)):
        seconds = run.silence_seconds or usual_seconds
        states.move(tx, run, "lost", f"Nothing was heard from it for {seconds:g} seconds.")


def forgive_silence(tx: Tx) -> None:
    tx.execute(runs.update().where(_ALIVE).values(heard_at=tx.now))


def _lock_tracked(tx: Tx, ref: str) -> Row:
    run = require_out_of_trash(lock_run(tx, ref))
    if run.kind != "tracked":
        raise ConflictError(
            "Only its worker reports for a queued run. To log a run of your own, create one "
            "without a spec."
        )
    return run
