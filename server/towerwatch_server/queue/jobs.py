"""Put jobs into the queue, take them out, and ask running ones to stop."""

from towerwatch.spec.models import Plugin, ResolvedModel
from towerwatch.wire.protocol import StopRequest
from towerwatch.wire.queue import JobKind
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.queue.tables import jobs


def enqueue(
    tx: Tx,
    kind: JobKind,
    *,
    run_id: int | None = None,
    dataset_id: int | None = None,
    inference_id: int | None = None,
    device: str = "cpu",
    towers: int = 1,
    machines: int = 1,
    path: str | None = None,
    model: ResolvedModel | None = None,
) -> None:
    tx.changed.add("queue")
    tx.insert(
        jobs,
        kind=kind,
        run_id=run_id,
        dataset_id=dataset_id,
        inference_id=inference_id,
        state="queued",
        device=device,
        towers=towers,
        machines=machines,
        path=path,
        plugin=model.plugin if isinstance(model, Plugin) else None,
        created_at=tx.now,
    )


def lock_training_job(tx: Tx, run_id: int) -> Row | None:
    """None for a tracked run."""
    query = jobs.select().where(jobs.c.run_id == run_id, jobs.c.kind == "train")
    return tx.first(query.with_for_update())


def lock_inference_job(tx: Tx, inference_id: int) -> Row | None:
    """After the run's lock, if that is wanted too: a worker's writes for these never take it."""
    return tx.first(jobs.select().filter_by(inference_id=inference_id).with_for_update())


def withdraw(tx: Tx, job: Row) -> None:
    tx.changed.add("queue")
    tx.update(jobs, job.id, state="idle", stop_request=None, promised=False)


def requeue(tx: Tx, job: Row) -> None:
    tx.changed.add("queue")
    tx.update(jobs, job.id, state="queued", stop_request=None)


def request_stop(tx: Tx, job: Row, request: StopRequest | None) -> None:
    """The worker hears of it at its next heartbeat. None takes an earlier request back."""
    tx.update(jobs, job.id, stop_request=request)


def discard(tx: Tx, job: Row) -> None:
    """Its attempts go too, so a worker that is still at one is refused from now on."""
    tx.changed.add("queue")
    tx.execute(jobs.delete().where(jobs.c.id == job.id))


def discard_imports(tx: Tx, dataset_id: int) -> None:
    tx.changed.add("queue")
    tx.execute(jobs.delete().where(jobs.c.dataset_id == dataset_id))
