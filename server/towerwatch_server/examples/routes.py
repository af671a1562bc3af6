"""What a run made of its examples."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from towerwatch.wire.datasets import Split
from towerwatch.wire.examples import (
    MOST_TRENDS,
    CaseHistory,
    ClassLosses,
    ExampleHistory,
    LossTrends,
)
from towerwatch_server.backend import Backend
from towerwatch_server.cases.parameters import ViewDep
from towerwatch_server.examples import (
    class_losses,
    hdf5,
    history,
    listing,
    lookup,
    pictures,
    spreadsheet,
    trends,
)
from towerwatch_server.http.dependencies import BackendDep, EpochQuery, PageDep, RunRef
from towerwatch_server.http.downloads import (
    as_json,
    documented,
    not_modified,
    respond,
    respond_as_written,
)
from towerwatch_server.insights.choice import Choice, ChoiceDep
from towerwatch_server.runs.lookup import find_run

router = APIRouter(prefix="/runs/{id}", tags=["examples"])


def _number_or_all(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("expected an epoch's number, from 1, or `all`") from None


SplitQuery = Annotated[
    Split | None, Query(description="Default: validation, or with `sort=suspicion` train.")
]
EpochsQuery = Annotated[
    Annotated[int, Field(ge=1)] | Literal["all"] | None,
    WrapValidator(_number_or_all),
    Query(description="Default: the latest. `all` is every epoch, end to end."),
]


@router.get("/examples", response_model=listing.AnyPage)
def list_run_examples(
    *,
    backend: BackendDep,
    ref: RunRef,
    page: PageDep,
    choice: ChoiceDep,
    split: SplitQuery = None,
    epoch: EpochQuery = None,
) -> Response:
    """Those that the epoch met, in the data set's order unless sorted."""
    recording = _recording(backend, ref, split, choice)
    return as_json(listing.list_examples(backend, recording, epoch, choice, page))


@router.get("/examples.csv", **documented("text/csv"))
def download_examples_csv(
    *,
    backend: BackendDep,
    request: Request,
    ref: RunRef,
    choice: ChoiceDep,
    split: SplitQuery = None,
    epoch: EpochsQuery = None,
) -> Response:
    """The list, whole. With `epoch=all`, each epoch is sorted by itself."""
    recording = _recording(backend, ref, split, choice).until(None if epoch == "all" else epoch)
    etag = recording.digest("csv", choice, epoch == "all")
    blocks = spreadsheet.stream(backend, recording, choice, every_epoch=epoch == "all")
    media_type, home = "text/csv; charset=utf-8", backend.settings.home
    return respond_as_written(request, blocks, etag, media_type, "examples.csv", scratch=home)


@router.get("/examples.h5", **documented("application/x-hdf5"))
def download_examples_hdf5(
    backend: BackendDep,
    request: Request,
    ref: RunRef,
    split: Split = "validation",
    epoch: EpochsQuery = None,
) -> Response:
    """`indiv_losses`, `indiv_labs`, `indiv_preds` and `indiv_probs`, beside `index` and `epoch`."""
    recording = _recording(backend, ref, split).until(None if epoch == "all" else epoch)
    etag = recording.digest("hdf5", hdf5.LIBRARY, epoch == "all")
    if unchanged := not_modified(request, etag):
        return unchanged
    files = recording.files if epoch == "all" else recording.files[-1:]
    download = hdf5.assemble(backend, recording, files, etag)
    return respond(request, download, "application/x-hdf5", "examples.h5")


@router.get("/examples/{index}", response_model=ExampleHistory | CaseHistory)
def get_run_example(backend: BackendDep, ref: RunRef, index: int) -> Response:
    """One example over the epochs."""
    return as_json(history.of_example(backend, ref, index))


@router.get("/examples/{index}/image", **documented("image/png"))
def get_run_example_image(
    *,
    backend: BackendDep,
    request: Request,
    ref: RunRef,
    index: int,
    view: ViewDep,
    epoch: EpochQuery = None,
) -> Response:
    """A picture, or a slice of a case.

    `prediction` and `errors` are for validation cases, while the epoch's checkpoint is kept.
    """
    return respond(request, pictures.of_example(backend, ref, index, view, epoch), "image/png")


@router.get("/example-losses")
def get_example_losses(
    backend: BackendDep,
    ref: RunRef,
    index: Annotated[
        list[int], Query(max_length=MOST_TRENDS, description="Once for each.", examples=[[17]])
    ],
) -> LossTrends:
    """The labels of some of a classifier's examples, and their losses over the epochs."""
    return trends.of_examples(backend, ref, index)


@router.get("/class-losses")
def get_class_losses(backend: BackendDep, ref: RunRef, split: Split = "validation") -> ClassLosses:
    """A classifier's mean loss for each label, over the epochs."""
    with backend.db.read() as tx:
        return class_losses.over_epochs(tx, find_run(tx, ref), split)


def _recording(
    backend: Backend, ref: str, split: Split | None, choice: Choice | None = None
) -> lookup.Recording:
    default: Split = "train" if choice and choice.sort == "suspicion" else "validation"
    with backend.db.read() as tx:
        recording = lookup.find(tx, find_run(tx, ref), split or default)
    if choice:
        recording.require_fit(choice)
    return recording
