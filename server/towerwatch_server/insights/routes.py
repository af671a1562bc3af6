"""A run's epochs, confusion matrices, weight statistics and histograms."""

import hashlib
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from towerwatch.wire.base import Page, Text
from towerwatch.wire.checkpoints import Confusion, Epoch
from towerwatch.wire.heat_maps import HeatMap, Summary
from towerwatch.wire.insights import NewConfusion, NewLogPoint
from towerwatch.wire.weight_stats import Statistic, TensorHistograms, WeightStats
from towerwatch_server.db.paging import page_of
from towerwatch_server.http.dependencies import BackendDep, EpochQuery, PageDep, RunRef
from towerwatch_server.http.downloads import Download, documented, respond
from towerwatch_server.insights import charts, epochs, hdf5, heat_map, reported
from towerwatch_server.insights.window import WindowDep
from towerwatch_server.runs import tracked
from towerwatch_server.runs.lookup import find_run

router = APIRouter(prefix="/runs/{id}", tags=["insights"])


@router.get("/epochs")
def list_epochs(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[Epoch]:
    """The scores of each epoch, oldest first."""
    with backend.db.read() as tx:
        return page_of(epochs.list_epochs(tx, find_run(tx, ref).id), page)


@router.get("/epochs.csv", **documented("text/csv"))
def download_epochs(backend: BackendDep, request: Request, ref: RunRef) -> Response:
    """The same as a table, with a row for each epoch."""
    with backend.db.read() as tx:
        table = epochs.as_csv(tx, find_run(tx, ref))
    download = Download.of(table, hashlib.sha256(table).hexdigest())
    return respond(request, download, "text/csv; charset=utf-8", "epochs.csv")


@router.get("/confusion")
def get_confusion(backend: BackendDep, ref: RunRef, epoch: EpochQuery = None) -> Confusion:
    """An epoch's confusion matrix on the validation split, and each class's scores."""
    with backend.db.read() as tx:
        return epochs.confusion(tx, find_run(tx, ref), epoch)


@router.put("/confusion", status_code=204)
def put_confusion(backend: BackendDep, ref: RunRef, new: NewConfusion) -> None:
    """Give a tracked run a matrix, in place of any at that step or of that epoch."""
    with backend.db.write() as tx:
        reported.put_confusion(tx, tracked.heartbeat(tx, ref).id, new)


@router.put("/weight-stats", status_code=204)
def put_weight_stats(backend: BackendDep, ref: RunRef, new: NewLogPoint) -> None:
    """Give a tracked run a log point, in place of any at that step.

    The first fixes the run's tensors, and which statistics it has.
    """
    with backend.db.write() as tx:
        reported.put_log_point(tx, tracked.heartbeat(tx, ref).id, new)


@router.get("/weight-stats")
def get_weight_stats(
    backend: BackendDep,
    ref: RunRef,
    window: WindowDep,
    name: Annotated[
        list[Text] | None, Query(description="Only these tensors and activations.")
    ] = None,
    statistic: Annotated[list[Statistic] | None, Query(description="Only these.")] = None,
) -> WeightStats:
    """Statistics of tensors and activations. The fewer are asked for, the more points they get.

    A reply has at most 20,000 values, or with `max_points` 100,000. Thinning keeps the last
    point, and each row's extremes and first non-finite values, if need be in `landmarks`.
    """
    with backend.db.read() as tx:
        return charts.statistics(tx, find_run(tx, ref).id, window, name or [], statistic or [])


@router.get("/heat-map")
def get_heat_map(
    backend: BackendDep,
    ref: RunRef,
    window: WindowDep,
    statistic: Statistic = "gradnorms",
    summary: Annotated[
        Summary, Query(description="Of a stretch: `peak` is furthest from 0.")
    ] = "median",
) -> HeatMap:
    """One statistic of every layer, in up to 100 stretches of steps, or with `max_points` 1,000."""
    with backend.db.read() as tx:
        return heat_map.of_statistic(tx, find_run(tx, ref).id, window, statistic, summary)


@router.get("/histograms")
def get_histograms(
    backend: BackendDep,
    ref: RunRef,
    window: WindowDep,
    name: Annotated[Text, Query(description="One of the run's `param_names`.")],
) -> TensorHistograms:
    """One tensor's weights and gradients, at up to 128 steps, or with `max_points` 1,000.

    Thinning keeps the last step, the widest ranges and the first values that are not finite.
    """
    with backend.db.read() as tx:
        return charts.of_tensor(tx, find_run(tx, ref).id, window, name)


@router.get("/weight-stats.h5", **documented("application/x-hdf5"))
def download_weight_stats(backend: BackendDep, request: Request, ref: RunRef) -> Response:
    """Whole up to the latest log point, at any moment of the run."""
    with backend.db.read() as tx:
        download = hdf5.assemble(tx, find_run(tx, ref).id, backend.settings.home)
    return respond(request, download, "application/x-hdf5", "weight-stats.h5")
