"""A run's cases, their slices, and the colours of those."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from towerwatch.wire.base import Page
from towerwatch.wire.cases import Palette, ScoredCase
from towerwatch.wire.datasets import Split
from towerwatch_server.cases import drawing, lookup, scores
from towerwatch_server.cases.parameters import ViewDep
from towerwatch_server.http.dependencies import BackendDep, EpochQuery, PageDep, RunRef
from towerwatch_server.http.downloads import documented, respond
from towerwatch_server.insights.choice import ChoiceDep
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["examples"])


@router.get("/runs/{id}/examples")
def list_run_examples(
    *,
    backend: BackendDep,
    ref: RunRef,
    page: PageDep,
    choice: ChoiceDep,
    split: Annotated[Split, Query(description="Only validation is scored.")] = "validation",
    epoch: EpochQuery = None,
) -> Page[ScoredCase]:
    """A segmenter's cases, in the data set's order unless sorted."""
    with backend.db.read() as tx:
        scoring = lookup.of_run(tx, find_run(tx, ref), epoch, split)
    return scores.list_cases(backend, scoring, choice, page)


@router.get("/runs/{id}/examples/{index}/image", **documented("image/png"))
def get_run_example_image(
    *,
    backend: BackendDep,
    request: Request,
    ref: RunRef,
    index: int,
    view: ViewDep,
    epoch: EpochQuery = None,
) -> Response:
    """A slice of a case. `prediction` and `errors` need the epoch's checkpoint to be kept."""
    with backend.db.read() as tx:
        scoring = lookup.of_run(tx, find_run(tx, ref), epoch)
    return respond(request, scores.picture(backend, scoring, index, view), "image/png")


@router.get("/palette")
async def get_palette() -> Palette:
    return drawing.PALETTE
