"""The routes under /runs/{id}/checkpoints."""

from fastapi import APIRouter, Request, Response

from towerwatch.wire.base import Page
from towerwatch.wire.card import Card
from towerwatch.wire.checkpoints import Checkpoint, CheckpointChange, Variable
from towerwatch_server.checkpoints import service, views
from towerwatch_server.db.paging import page_of
from towerwatch_server.http.dependencies import BackendDep, CheckpointRef, PageDep, RunRef
from towerwatch_server.http.downloads import documented, respond
from towerwatch_server.insights import weight_stats
from towerwatch_server.runs.lookup import find_run, lock_run

router = APIRouter(prefix="/runs/{id}/checkpoints", tags=["checkpoints"])


@router.get("")
def list_checkpoints(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[Checkpoint]:
    """The kept checkpoints, oldest first."""
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        return page_of([views.view(tx, run, row) for row in service.of_run(tx, run.id)], page)


@router.get("/{checkpoint}")
def get_checkpoint(backend: BackendDep, ref: RunRef, checkpoint: CheckpointRef) -> Checkpoint:
    """One checkpoint, with its scores."""
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        return views.view(tx, run, service.find(tx, run, checkpoint))


@router.patch("/{checkpoint}")
def change_checkpoint(
    backend: BackendDep, ref: RunRef, checkpoint: CheckpointRef, change: CheckpointChange
) -> Checkpoint:
    """A pinned checkpoint is never pruned. One that is unpinned may be, at once."""
    with backend.db.write() as tx:
        run = lock_run(tx, ref)
        row = service.find(tx, run, checkpoint)
        service.set_pinned(tx, run, row, pinned=change.pinned)
        return views.view(tx, run, row).model_copy(update={"pinned": change.pinned})


@router.delete("/{checkpoint}", status_code=204)
def delete_checkpoint(backend: BackendDep, ref: RunRef, checkpoint: CheckpointRef) -> None:
    """Drop it for good. One that is pinned, or is still needed, is a 409."""
    with backend.db.write() as tx:
        run = lock_run(tx, ref)
        service.delete(tx, run, service.find(tx, run, checkpoint))


@router.get("/{checkpoint}/model.keras", **documented("application/octet-stream"))
def download_model(
    backend: BackendDep, request: Request, ref: RunRef, checkpoint: CheckpointRef
) -> Response:
    """A model for stock Keras. Here `latest` is the latest checkpoint that has one."""
    with backend.db.read() as tx:
        row = service.find(tx, find_run(tx, ref), checkpoint, scored=True)
        model = views.model_file(backend, tx, row)
    return respond(request, model, "application/octet-stream", "model.keras")


@router.get("/{checkpoint}/card.json", **documented("application/json", model=Card))
def download_card(
    backend: BackendDep, request: Request, ref: RunRef, checkpoint: CheckpointRef
) -> Response:
    """The model's classes, exact preprocessing, scores and origin."""
    with backend.db.read() as tx:
        row = service.find(tx, find_run(tx, ref), checkpoint, scored=True)
    return respond(request, views.card_file(row), "application/json", "card.json")


@router.get("/{checkpoint}/variables")
def list_variables(backend: BackendDep, ref: RunRef, checkpoint: CheckpointRef) -> Page[Variable]:
    """The names and shapes of the model's variables, all on one page."""
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        service.find(tx, run, checkpoint)
        return Page(items=weight_stats.variables(tx, run.id))
