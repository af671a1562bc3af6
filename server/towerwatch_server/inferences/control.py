"""Cancel and delete predictions and evaluations."""

from collections.abc import Sequence

import sqlalchemy as sa

from towerwatch.wire.inferences import NOUNS
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError
from towerwatch_server.inferences.tables import UNFINISHED, inferences
from towerwatch_server.job_kinds import KINDS
from towerwatch_server.queue import jobs
from towerwatch_server.queue.leases import STOP_REASONS
from towerwatch_server.runs.lookup import lock_run


def cancel(tx: Tx, inference: Row) -> None:
    if inference.state in ("succeeded", "failed"):
        noun = NOUNS[inference.kind]
        raise ConflictError(f"The {noun} has already {inference.state}. It can only be deleted.")
    _stop(tx, inference.id)


def cancel_all(tx: Tx, run_id: int) -> None:
    for inference_id in _of_run(tx, run_id, UNFINISHED):
        _stop(tx, inference_id)


def delete(tx: Tx, inference: Row) -> None:
    """Its checkpoint is pruned at once, unless something else keeps that."""
    run = lock_run(tx, inference.run_uid)
    _discard(tx, inference.id)
    checkpoints.prune(tx, run)


def delete_all(tx: Tx, run_id: int) -> None:
    for inference_id in _of_run(tx, run_id):
        _discard(tx, inference_id)


def _of_run(tx: Tx, run_id: int, *where: sa.ColumnElement[bool]) -> Sequence[int]:
    ids = sa.select(inferences.c.id).filter_by(run_id=run_id).where(*where)
    return tx.scalars(ids.order_by(inferences.c.id))


def _stop(tx: Tx, inference_id: int) -> None:
    job = jobs.lock_inference_job(tx, inference_id)
    if job is not None and job.state == "running":
        jobs.request_stop(tx, job, "cancel")
        tx.update(inferences, inference_id, state_reason="Cancelling: the worker is stopping.")
    elif job is not None and job.state == "queued":
        jobs.withdraw(tx, job)
        KINDS[job.kind].settle(tx, job, "cancelled", STOP_REASONS["cancel"])


def _discard(tx: Tx, inference_id: int) -> None:
    if job := jobs.lock_inference_job(tx, inference_id):
        jobs.discard(tx, job)
    tx.execute(inferences.delete().where(inferences.c.id == inference_id))
