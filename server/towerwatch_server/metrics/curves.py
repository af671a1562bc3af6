"""Read series as a chart draws them: along steps, epochs or time, with the run's restarts."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import SeriesQuery
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics.codec import PointArray
from towerwatch_server.metrics.epoch_axis import epoch_axis
from towerwatch_server.metrics.reading import read_arrays
from towerwatch_server.metrics.replies import as_json
from towerwatch_server.metrics.selection import Period, Selection
from towerwatch_server.metrics.time_axis import attempts_of, time_axis

_SLACK = 1e-6
"""Of a step. An epoch's end must stay in range through the rounding of a division."""


def read_curves(tx: Tx, run: Row, query: SeriesQuery) -> Iterator[bytes]:
    """The JSON of a `RunSeries` for each name that the run has."""
    asked = query.model_dump(include=set(Selection.__annotations__), exclude_none=True)
    read = {"step": _by_step, "epoch": _by_epoch, "time": _by_time}[query.axis]
    return read(tx, run, query, Selection(**asked))


def _by_step(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> Iterator[bytes]:
    restarts = _restart_steps(tx, run)
    within = _narrowed(selection, query.from_x, query.to_x)
    for name, count, points in read_arrays(tx, run.id, query.names, within):
        yield _curve(run, name, count, points, xs=None, restarts=restarts)


def _by_epoch(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> Iterator[bytes]:
    axis = epoch_axis(tx, run)
    if axis is None:
        for name, _, points in read_arrays(tx, run.id, query.names, Selection(max_points=1)):
            yield _curve(run, name, 0, points[:0], xs=None, restarts=[])
        return
    restarts = axis.epochs_at(np.array(_restart_steps(tx, run))).tolist()
    within = _narrowed(selection, *axis.steps_at(np.array([query.from_x, query.to_x])))
    for name, count, points in read_arrays(tx, run.id, query.names, within):
        xs = axis.epochs_at(points["step"]).round(8)
        yield _curve(run, name, count, points, xs=xs, restarts=restarts)


def _by_time(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> Iterator[bytes]:
    axis = time_axis(tx, run)
    within = replace(selection, period=Period(axis.seconds_at, query.from_x, query.to_x))
    for name, count, points in read_arrays(tx, run.id, query.names, within):
        xs = axis.seconds_at(points["time"])
        yield _curve(run, name, count, points, xs=xs, restarts=axis.restarts)


def _restart_steps(tx: Tx, run: Row) -> list[float]:
    resumed = [attempt.start_step for attempt in attempts_of(tx, run)[1:]]
    forked = [run.parent_position["step"]] if run.parent_position else []
    return sorted({*forked, *resumed} - {0})


def _narrowed(selection: Selection, low: float, high: float) -> Selection:
    low, high = (min(max(end, -MAX_STEP), MAX_STEP) for end in (low - _SLACK, high + _SLACK))
    return replace(
        selection,
        from_step=max(selection.from_step, math.ceil(low)),
        to_step=min(selection.to_step, math.floor(high)),
    )


def _curve(run: Row, name: str, count: int, points: PointArray, **placed: Any) -> bytes:
    return as_json(points, run=run.uid, name=name, count=count, **placed)
