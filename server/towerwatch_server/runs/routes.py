"""Creating, listing, editing and deleting runs."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response

from towerwatch.wire.base import Text
from towerwatch.wire.runs import DryRun, NewRun, Run, RunChange, RunPage
from towerwatch_server.access.callers import CallerDep
from towerwatch_server.http.dependencies import BackendDep, IdempotencyDep, PageDep, RunRef
from towerwatch_server.runs import control, submission, trash, views
from towerwatch_server.runs.lookup import find_run, lock_run, lock_run_and_job
from towerwatch_server.runs.search_routes import SearchDep

router = APIRouter(prefix="/runs", tags=["runs"])


@router.post(
    "",
    status_code=201,
    response_model=Run,
    responses={200: {"model": DryRun, "description": "A dry run"}},
)
def create_run(
    backend: BackendDep,
    caller: CallerDep,
    idempotency: IdempotencyDep,
    new: NewRun,
    dry_run: Annotated[bool, Query(description="Only resolve and check the spec.")] = False,
) -> Run | Response:
    """Queue a run, or without a spec start tracking one of your own."""
    new = caller.signed(new)
    if dry_run:
        with backend.db.read() as tx:
            checked = new.spec and submission.check(tx, new.spec)
        plan = DryRun(spec=checked and checked.spec, total_steps=checked and checked.total_steps)
        return Response(plan.model_dump_json(), media_type="application/json")
    with backend.db.write() as tx:
        uid = idempotency.once(tx, repr(new), lambda: submission.submit(tx, new))
    return get_run(backend, uid)


@router.get("")
def list_runs(
    backend: BackendDep,
    page: PageDep,
    search: SearchDep,
    sort: Annotated[
        Text,
        Query(
            description="One key of a filter. A leading `-` is for descending.",
            examples=["-best.`val/accuracy`"],
        ),
    ] = "",
    fields: Annotated[
        Text,
        Query(
            description="Fill `summary`, `params` and `tags` with only these. Default: with all.",
            examples=["metrics.`val/loss`,params.seed,tags"],
        ),
    ] = "",
    offset: Annotated[int, Query(ge=0, lt=2**31, description="Skip this many runs.")] = 0,
) -> RunPage:
    """Newest first, unless sorted. Runs that lack the sort key, or have NaN for it, come last."""
    chosen = views.Fields.parse(fields) if fields.strip() else views.Fields()
    with backend.db.read() as tx:
        return views.list_runs(tx, replace(search, sort=sort), chosen, page, offset)


@router.get("/{id}")
def get_run(backend: BackendDep, ref: RunRef) -> Run:
    """The run, with its spec and attempts. One in the trash can still be read."""
    with backend.db.read() as tx:
        return views.view(tx, find_run(tx, ref))


@router.patch("/{id}")
def change_run(backend: BackendDep, ref: RunRef, change: RunChange) -> Run:
    """Change its labels, its place in the queue, or a tracked run's params."""
    with backend.db.write() as tx:
        control.edit(tx, lock_run(tx, ref), change)
    return get_run(backend, ref)


@router.delete("/{id}", status_code=204)
def delete_run(
    backend: BackendDep,
    ref: RunRef,
    purge: Annotated[bool, Query(description="Delete it for good.")] = False,
) -> None:
    """Move it to the trash, by default for 7 days. One that is queued or training is cancelled."""
    if purge:
        trash.purge(backend.db, ref)
        return
    with backend.db.write() as tx:
        trash.move_to_trash(tx, *lock_run_and_job(tx, ref))
