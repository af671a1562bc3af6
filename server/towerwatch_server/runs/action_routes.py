"""The actions on one run: POST /runs/{id}/ACTION."""

from fastapi import APIRouter

from towerwatch.wire.runs import Finish, Fork, NewFork, Run
from towerwatch_server.access.callers import CallerDep
from towerwatch_server.http.dependencies import BackendDep, IdempotencyDep, RunRef
from towerwatch_server.runs import control, forking, tracked, trash, views
from towerwatch_server.runs.lookup import find_run, lock_run, lock_run_and_job
from towerwatch_server.runs.routes import get_run

router = APIRouter(prefix="/runs/{id}", tags=["runs"])


@router.post("/cancel")
def cancel_run(backend: BackendDep, ref: RunRef) -> Run:
    """End it. One that is training stays `running` until it has written a last checkpoint."""
    with backend.db.write() as tx:
        control.cancel(tx, *lock_run_and_job(tx, ref))
    return get_run(backend, ref)


@router.post("/pause")
def pause_run(backend: BackendDep, ref: RunRef) -> Run:
    """A run that is training checkpoints, frees its devices, and then becomes `paused`."""
    with backend.db.write() as tx:
        control.pause(tx, *lock_run_and_job(tx, ref))
    return get_run(backend, ref)


@router.post("/resume")
def resume_run(backend: BackendDep, ref: RunRef) -> Run:
    """Put a paused run back in the queue, or open a tracked run again."""
    with backend.db.write() as tx:
        control.resume(tx, *lock_run_and_job(tx, ref))
    return get_run(backend, ref)


@router.post("/restore")
def restore_run(backend: BackendDep, ref: RunRef) -> Run:
    """Take a run out of the trash."""
    with backend.db.write() as tx:
        trash.restore(tx, lock_run(tx, ref))
    return get_run(backend, ref)


@router.post("/fork", status_code=201)
def fork_run(
    backend: BackendDep,
    caller: CallerDep,
    idempotency: IdempotencyDep,
    ref: RunRef,
    new: NewFork | None = None,
) -> Fork:
    """Queue a new run that goes on from a checkpoint, with the history up to it."""
    request = caller.signed(new or NewFork())
    with backend.db.write() as tx:
        parent = lock_run(tx, ref)
        uid = idempotency.once(tx, repr(request), lambda: forking.create(tx, parent, request))
    with backend.db.read() as tx:
        fork = find_run(tx, uid)
        rate = forking.first_learning_rate(fork)
        return Fork(**dict(views.view(tx, fork)), next_learning_rate=rate)


@router.post("/heartbeat")
def send_heartbeat(backend: BackendDep, ref: RunRef) -> Run:
    """Show that a tracked run is alive while it has nothing to log."""
    with backend.db.write() as tx:
        tracked.heartbeat(tx, ref)
    return get_run(backend, ref)


@router.post("/finish")
def finish_run(backend: BackendDep, ref: RunRef, finish: Finish | None = None) -> Run:
    """End a tracked run."""
    with backend.db.write() as tx:
        tracked.finish(tx, ref, finish or Finish())
    return get_run(backend, ref)
