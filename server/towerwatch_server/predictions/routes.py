"""The routes of predictions."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from towerwatch.wire.base import MAX_STEP, Page
from towerwatch.wire.predictions import NewPrediction, Prediction, PredictionItem
from towerwatch_server.access.callers import CallerDep
from towerwatch_server.http.dependencies import (
    BackendDep,
    CheckpointRef,
    IdempotencyDep,
    InferenceRef,
    PageDep,
    RunRef,
)
from towerwatch_server.http.downloads import documented, respond
from towerwatch_server.inferences import control
from towerwatch_server.predictions import items, masks, service
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["predictions"])


@router.post("/runs/{id}/checkpoints/{checkpoint}/predictions", status_code=202)
def create_prediction(
    backend: BackendDep,
    caller: CallerDep,
    idempotency: IdempotencyDep,
    ref: RunRef,
    checkpoint: CheckpointRef,
    new: NewPrediction,
) -> Prediction:
    """Classify a picture or segment a scan, or all those in an archive."""
    new = caller.signed(new)
    with backend.db.write() as tx:
        uid = idempotency.once(tx, repr(new), lambda: service.create(tx, ref, checkpoint, new))
    return get_prediction(backend, uid)


@router.get("/runs/{id}/predictions")
def list_predictions(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[Prediction]:
    """Newest first."""
    with backend.db.read() as tx:
        return service.of_run(tx, find_run(tx, ref).id, page)


@router.get("/predictions/{id}")
def get_prediction(backend: BackendDep, ref: InferenceRef) -> Prediction:
    """Its state and progress."""
    with backend.db.read() as tx:
        return service.view(tx, ref)


@router.post("/predictions/{id}/cancel")
def cancel_prediction(backend: BackendDep, ref: InferenceRef) -> Prediction:
    """Stop it, and keep its record."""
    with backend.db.write() as tx:
        control.cancel(tx, service.find(tx, ref))
    return get_prediction(backend, ref)


@router.delete("/predictions/{id}", status_code=204)
def delete_prediction(backend: BackendDep, ref: InferenceRef) -> None:
    """For good, even while it runs. Its checkpoint may then be pruned."""
    with backend.db.write() as tx:
        control.delete(tx, service.find(tx, ref))


@router.get("/predictions/{id}/items")
def list_prediction_items(
    backend: BackendDep, ref: InferenceRef, page: PageDep
) -> Page[PredictionItem]:
    """Those done so far, in the archive's order."""
    return items.list_items(backend, ref, page)


@router.get("/predictions/{id}/items.csv", **documented("text/csv"))
def download_prediction_items(backend: BackendDep, request: Request, ref: InferenceRef) -> Response:
    """A row for each item, once the prediction has succeeded."""
    return respond(request, items.as_csv(backend, ref), "text/csv; charset=utf-8", "items.csv")


@router.get("/predictions/{id}/items/{n}/mask.nii.gz", **documented("application/gzip"))
def download_prediction_mask(
    backend: BackendDep,
    request: Request,
    ref: InferenceRef,
    n: Annotated[int, Path(ge=0, le=MAX_STEP, description="The item's `index`.", examples=[0])],
) -> Response:
    """A segmenter's mask, with the scan's shape and affine, as soon as the item is there."""
    download, filename = masks.of_item(backend, ref, n)
    return respond(request, download, "application/gzip", filename)
