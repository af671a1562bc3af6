"""Cancel, pause, resume and edit runs. One that is running is asked, and stops at a checkpoint."""

from towerwatch.wire.runs import RunChange
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, InvalidError
from towerwatch_server.names import require_short
from towerwatch_server.queue import jobs
from towerwatch_server.queue.leases import STOP_REASONS
from towerwatch_server.runs import labels, states, tracked
from towerwatch_server.runs.lookup import require_out_of_trash
from towerwatch_server.runs.tables import runs


def cancel(tx: Tx, run: Row, job: Row | None) -> None:
    if job is not None and job.state == "running":
        jobs.request_stop(tx, job, "cancel")
        states.explain(tx, run, "Cancelling: the worker is writing a last checkpoint.")
    elif run.state != "cancelled":
        states.move(tx, run, "cancelled", STOP_REASONS["cancel"])
        if job is not None:
            jobs.withdraw(tx, job)


def pause(tx: Tx, run: Row, job: Row | None) -> None:
    job = _require_steerable(run, job)
    if job.state == "running":
        jobs.request_stop(tx, job, "pause")
        states.explain(tx, run, "Pausing: the worker is writing a checkpoint.")
    elif run.state != "paused":
        states.move(tx, run, "paused", STOP_REASONS["pause"])
        jobs.withdraw(tx, job)


def resume(tx: Tx, run: Row, job: Row | None) -> None:
    if run.kind == "tracked":
        tracked.reopen(tx, require_out_of_trash(run))
        return
    job = _require_steerable(run, job)
    if job.stop_request == "pause":
        # If the worker has heard already, it stops all the same and the run is requeued.
        jobs.request_stop(tx, job, None)
        states.explain(tx, run, None)
    elif run.state == "paused":
        states.move(tx, run, "queued", "Resumed on request.")
        jobs.requeue(tx, job)
    else:
        advice = " To train it further, fork it." if job.state == "idle" else ""
        raise ConflictError(f"Only a paused run can be resumed; this one is {run.state}.{advice}")


def edit(tx: Tx, run: Row, change: RunChange) -> None:
    require_short(tx, "name", change.name)
    require_short(tx, "group", change.group)
    values = change.model_dump(
        include={"name", "notes", "priority", "preemptible"}, exclude_none=True
    )
    for field in sorted(values.keys() & {"priority", "preemptible"}):
        if run.kind == "tracked":
            raise InvalidError.field(field, "this orders the queue, which a tracked run is not in")
    if change.params is not None:
        if run.kind != "tracked":
            raise InvalidError.field("params", "a queued run's params are its spec: fork it")
        labels.set_params(tx, run.id, change.params)
    if change.project is not None:
        values["project_id"] = labels.project_id(tx, change.project)
    if "group" in change.model_fields_set:
        values["group_name"] = change.group
    if values:
        tx.update(runs, run.id, **values)
    labels.set_tags(tx, run.id, change.tags)


def _require_steerable(run: Row, job: Row | None) -> Row:
    require_out_of_trash(run)
    if job is None:
        raise ConflictError("A tracked run is trained elsewhere, so it cannot be paused.")
    if job.stop_request == "cancel":
        raise ConflictError("The run is being cancelled.")
    return job
