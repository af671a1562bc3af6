"""The routes of evaluations."""

from fastapi import APIRouter, Request, Response

from towerwatch.wire.base import Page
from towerwatch.wire.cases import ScoredCase
from towerwatch.wire.checkpoints import Confusion
from towerwatch.wire.evaluations import Evaluation, NewEvaluation, ScoredExample
from towerwatch_server.access.callers import CallerDep
from towerwatch_server.cases import lookup, scores
from towerwatch_server.cases.parameters import ViewDep
from towerwatch_server.evaluations import examples, service
from towerwatch_server.http.dependencies import (
    BackendDep,
    CheckpointRef,
    IdempotencyDep,
    InferenceRef,
    PageDep,
    RunRef,
)
from towerwatch_server.http.downloads import as_json, documented, respond
from towerwatch_server.inferences import control
from towerwatch_server.insights.choice import ChoiceDep
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["evaluations"])


@router.post("/runs/{id}/checkpoints/{checkpoint}/evaluations", status_code=202)
def create_evaluation(
    backend: BackendDep,
    caller: CallerDep,
    idempotency: IdempotencyDep,
    ref: RunRef,
    checkpoint: CheckpointRef,
    new: NewEvaluation,
) -> Evaluation:
    """Score the checkpoint on a split. Classes are matched by name."""
    new = caller.signed(new)
    with backend.db.write() as tx:
        uid = idempotency.once(tx, repr(new), lambda: service.create(tx, ref, checkpoint, new))
    return get_evaluation(backend, uid)


@router.get("/runs/{id}/evaluations")
def list_evaluations(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[Evaluation]:
    """Newest first."""
    with backend.db.read() as tx:
        return service.of_run(tx, find_run(tx, ref).id, page)


@router.get("/evaluations/{id}")
def get_evaluation(backend: BackendDep, ref: InferenceRef) -> Evaluation:
    """Its state and, once it has succeeded, its scores."""
    with backend.db.read() as tx:
        return service.view(tx, ref)


@router.post("/evaluations/{id}/cancel")
def cancel_evaluation(backend: BackendDep, ref: InferenceRef) -> Evaluation:
    """Stop it, and keep its record."""
    with backend.db.write() as tx:
        control.cancel(tx, service.find(tx, ref))
    return get_evaluation(backend, ref)


@router.delete("/evaluations/{id}", status_code=204)
def delete_evaluation(backend: BackendDep, ref: InferenceRef) -> None:
    """For good, even while it runs. Its checkpoint may then be pruned."""
    with backend.db.write() as tx:
        control.delete(tx, service.find(tx, ref))


@router.get("/evaluations/{id}/confusion")
def get_evaluation_confusion(backend: BackendDep, ref: InferenceRef) -> Confusion:
    """Over the model's classes, in its order."""
    with backend.db.read() as tx:
        return service.confusion(tx, ref)


@router.get("/evaluations/{id}/examples", response_model=Page[ScoredExample] | Page[ScoredCase])
def list_evaluation_examples(
    backend: BackendDep, ref: InferenceRef, page: PageDep, choice: ChoiceDep
) -> Response:
    """In the data set's order, unless sorted."""
    return as_json(examples.list_examples(backend, ref, choice, page))


@router.get("/evaluations/{id}/examples/{index}/image", **documented("image/png"))
def get_evaluation_example_image(
    backend: BackendDep, request: Request, ref: InferenceRef, index: int, view: ViewDep
) -> Response:
    """A slice of a case. The truth has the colours of the model's classes."""
    with backend.db.read() as tx:
        scoring = lookup.of_evaluation(tx, service.find(tx, ref))
    return respond(request, scores.picture(backend, scoring, index, view), "image/png")
