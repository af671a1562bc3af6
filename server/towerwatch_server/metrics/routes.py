"""Writing and reading series."""

from typing import Annotated

from fastapi import APIRouter, Query

from towerwatch.wire.base import MAX_STEP, Name, Page
from towerwatch.wire.metrics import (
    BatchReceipt,
    MaxPoints,
    MetricsBatch,
    RunSeries,
    Series,
    SeriesNames,
    SeriesQuery,
    SomeRuns,
)
from towerwatch_server.http.dependencies import BackendDep, FromStep, RawBody, RunRef, ToStep
from towerwatch_server.http.validation import parse_body
from towerwatch_server.metrics import summaries
from towerwatch_server.metrics.curves import read_curves
from towerwatch_server.metrics.reading import Selection, read_one
from towerwatch_server.runs import tracked
from towerwatch_server.runs.lookup import find_run, find_runs

router = APIRouter(tags=["metrics"])

_BATCH = {"application/json": {"schema": {"$ref": "#/components/schemas/MetricsBatch"}}}


@router.post(
    "/runs/{id}/metrics", openapi_extra={"requestBody": {"required": True, "content": _BATCH}}
)
def log_metrics(backend: BackendDep, ref: RunRef, body: RawBody) -> BatchReceipt:
    """Add points to a tracked run. The reply comes once they are on disk."""
    batch = parse_body(MetricsBatch, body)
    with backend.db.write() as tx:
        return BatchReceipt(stored=tracked.log_metrics(tx, ref, batch))


@router.get("/runs/{id}/series")
def get_series(
    backend: BackendDep,
    ref: RunRef,
    name: Annotated[Name, Query(description="Such as `train/loss`.")],
    max_points: Annotated[MaxPoints | None, Query(description="Default: every point.")] = None,
    from_step: FromStep = -MAX_STEP,
    to_step: ToStep = MAX_STEP,
    attempt: Annotated[
        int | None, Query(ge=0, lt=2**31, description="What it wrote, superseded or not.")
    ] = None,
) -> Series:
    """One series in step order. Thinning keeps extremes, non-finite values and the last point."""
    with backend.db.read() as tx:
        selection = Selection(max_points, from_step, to_step, attempt)
        return read_one(tx, find_run(tx, ref).id, name, selection)


@router.post("/series/query")
def query_series(backend: BackendDep, query: SeriesQuery) -> Page[RunSeries]:
    """Many series in one reply. A run that lacks a name has no item for it."""
    with backend.db.read() as tx:
        runs = find_runs(tx, query.runs)
        return Page(items=[curve for run in runs for curve in read_curves(tx, run, query)])


@router.post("/series/names")
def query_series_names(backend: BackendDep, query: SomeRuns) -> SeriesNames:
    """The names of the series that any of these runs has, without their points or summaries."""
    with backend.db.read() as tx:
        run_ids = [run.id for run in find_runs(tx, query.runs)]
        return SeriesNames(run_counts=summaries.run_counts(tx, run_ids))
