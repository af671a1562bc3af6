"""Read series as a chart draws them: along steps, epochs or time, with the run's restarts."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import RunSeries, SeriesQuery
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics.codec import PointArray
from towerwatch_server.metrics.epoch_axis import epoch_axis
from towerwatch_server.metrics.reading import Selection, read_arrays, wire_columns
from towerwatch_server.metrics.thinning import thin
from towerwatch_server.metrics.time_axis import attempts_of, time_axis

_SLACK = 1e-6
"""Of a step. An epoch's end must stay in range through the rounding of a division."""


def read_curves(tx: Tx, run: Row, query: SeriesQuery) -> Iterator[RunSeries]:
    asked = query.model_dump(include=set(Selection.__annotations__), exclude_none=True)
    read = {"step": _by_step, "epoch": _by_epoch, "time": _by_time}[query.axis]
    return read(tx, run, query, Selection(**asked))


def _by_step(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> Iterator[RunSeries]:
    restarts = _restart_steps(tx, run)
    within = _narrowed(selection, query.from_x, query.to_x)
    for name, count, points in read_arrays(tx, run.id, query.names, within):
        yield _curve(run, name, count, points, xs=None, restarts=restarts)


def _by_epoch(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> Iterator[RunSeries]:
    axis = epoch_axis(tx, run)
    if axis is None:
        for name, _, points in read_arrays(tx, run.id, query.names, Selection(max_points=1)):
            yield _curve(run, name, 0, points[:0], xs=None, restarts=[])
        return
    restarts = axis.epochs_at(np.array(_restart_steps(tx, run))).tolist()
    within = _narrowed(selection, *axis.steps_at(np.array([query.from_x, query.to_x])))
    for name, count, points in read_arrays(tx, run.id, query.names, within):
        xs = axis.epochs_at(points["step"]).round(8).tolist()
        yield _curve(run, name, count, points, xs=xs, restarts=restarts)


def _by_time(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> Iterator[RunSeries]:
    """Chunks are indexed by step, which need not rise with time, so every point is read."""
    axis = time_axis(tx, run)
    whole = replace(selection, max_points=None)
    for name, _, stored in read_arrays(tx, run.id, query.names, whole):
        in_order = not (np.diff(stored["time"]) < 0).any()
        points = stored if in_order else stored[np.argsort(stored["time"], kind="stable")]
        seconds = axis.seconds_at(points["time"])
        first, end = seconds.searchsorted(query.from_x), seconds.searchsorted(query.to_x, "right")
        inside = points[first:end]
        kept = thin(inside, query.max_points or len(inside), along=seconds[first:end])
        xs = axis.seconds_at(kept["time"]).tolist()
        yield _curve(run, name, len(inside), kept, xs=xs, restarts=axis.restarts)


def _restart_steps(tx: Tx, run: Row) -> list[float]:
    resumed = [attempt.start_step for attempt in attempts_of(tx, run)[1:]]
    forked = [run.parent_position["step"]] if run.parent_position else []
    return sorted({*forked, *resumed} - {0})


def _narrowed(selection: Selection, low: float, high: float) -> Selection:
    low, high = np.clip([low - _SLACK, high + _SLACK], -MAX_STEP, MAX_STEP)
    return replace(
        selection,
        from_step=max(selection.from_step, math.ceil(low)),
        to_step=min(selection.to_step, math.floor(high)),
    )


def _curve(run: Row, name: str, count: int, points: PointArray, **placed: Any) -> RunSeries:
    columns = wire_columns(points)
    return RunSeries.model_construct(run=run.uid, name=name, count=count, **columns, **placed)
