"""Writing and reading series."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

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
from towerwatch_server.http.dependencies import BackendDep, FromStep, RunRef, ToStep
from towerwatch_server.http.spools import Spool
from towerwatch_server.http.threads import in_writers_thread
from towerwatch_server.http.validation import parse_body
from towerwatch_server.metrics import replies, summaries
from towerwatch_server.metrics.curves import read_curves
from towerwatch_server.metrics.reading import read_blocks, read_thinned
from towerwatch_server.metrics.selection import Selection
from towerwatch_server.runs import tracked
from towerwatch_server.runs.lookup import find_run, find_runs

router = APIRouter(tags=["metrics"])

_JSON, _BINARY = "application/json", "application/octet-stream"
_NPY = {_BINARY: {"schema": {"type": "string", "format": "binary"}}}
_BATCH = {_JSON: {"schema": {"$ref": "#/components/schemas/MetricsBatch"}}}


@router.post(
    "/runs/{id}/metrics", openapi_extra={"requestBody": {"required": True, "content": _BATCH}}
)
async def log_metrics(backend: BackendDep, ref: RunRef, request: Request) -> BatchReceipt:
    """Add points to a tracked run. The reply comes once they are on disk."""
    body = await request.body()

    def store() -> int:
        batch = parse_body(MetricsBatch, body)
        with backend.db.write() as tx:
            return tracked.log_metrics(tx, ref, batch)

    return BatchReceipt(stored=await in_writers_thread(store))


async def _selection(
    max_points: Annotated[MaxPoints | None, Query(description="Default: every point.")] = None,
    from_step: FromStep = -MAX_STEP,
    to_step: ToStep = MAX_STEP,
    attempt: Annotated[
        int | None, Query(ge=0, lt=2**31, description="What it wrote, superseded or not.")
    ] = None,
) -> Selection:
    return Selection(max_points, from_step, to_step, attempt)


SelectionDep = Annotated[Selection, Depends(_selection)]
SeriesName = Annotated[Name, Query(description="Such as `train/loss`.")]


@router.get("/runs/{id}/series", response_model=Series)
def get_series(
    backend: BackendDep, ref: RunRef, name: SeriesName, selection: SelectionDep
) -> Response:
    """One series in step order. Thinning keeps extremes, non-finite values and the last point."""
    with backend.db.read() as tx:
        run_id = find_run(tx, ref).id
        if selection.max_points:
            count, points = read_thinned(tx, run_id, name, selection)
            return Response(replies.as_json(points, name=name, count=count), media_type=_JSON)
        spool = replies.spooled(read_blocks(tx, run_id, name, selection), backend.settings.home)
    return StreamingResponse(replies.as_streamed_json(spool, name=name), media_type=_JSON)


@router.get("/runs/{id}/series.npy", response_class=Response, responses={200: {"content": _NPY}})
def get_series_npy(
    backend: BackendDep, ref: RunRef, name: SeriesName, selection: SelectionDep
) -> Response:
    """The same points for `numpy.load`: records of `step`, `value` and `time`."""
    with backend.db.read() as tx:
        run_id = find_run(tx, ref).id
        if selection.max_points:
            _, points = read_thinned(tx, run_id, name, selection)
            return Response(replies.as_npy(points), media_type=_BINARY)
        spool = replies.spooled(read_blocks(tx, run_id, name, selection), backend.settings.home)
    return spool.reply(_BINARY, start=replies.npy_header(spool))


@router.post("/series/query", response_model=Page[RunSeries])
def query_series(backend: BackendDep, query: SeriesQuery) -> Response:
    """Many series in one reply. A run that lacks a name has no item for it."""
    folder = backend.settings.home
    with backend.db.read() as tx:
        runs = find_runs(tx, query.runs)
        curves = (curve for run in runs for curve in read_curves(tx, run, query, folder))
        return Spool.of(replies.as_json_page(curves), folder).reply(_JSON)


@router.post("/series/names")
def query_series_names(backend: BackendDep, query: SomeRuns) -> SeriesNames:
    """The names of the series that any of these runs has, without their points or summaries."""
    with backend.db.read() as tx:
        run_ids = [run.id for run in find_runs(tx, query.runs)]
        return SeriesNames(run_counts=summaries.run_counts(tx, run_ids))
