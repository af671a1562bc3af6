"""Read series as a chart draws them: along steps, epochs or time, with the run's restarts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import MOST_THINNED_POINTS, SeriesQuery
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics.codec import PointArray
from towerwatch_server.metrics.epoch_axis import epoch_axis
from towerwatch_server.metrics.reading import read_arrays, read_many_in_blocks
from towerwatch_server.metrics.replies import Placing, as_json, as_streamed_json, spooled
from towerwatch_server.metrics.selection import Period, Selection
from towerwatch_server.metrics.time_axis import attempts_of, time_axis

_SLACK = 1e-6
"""Of a step. An epoch's end must stay in range through the rounding of a division."""


_Curves = Iterator[Iterable[bytes]]


def read_curves(tx: Tx, run: Row, query: SeriesQuery, folder: Path) -> _Curves:
    """The JSON of a `RunSeries`, in pieces, for each name that the run has.

    Long ones pass through a file in `folder`.
    """
    asked = query.model_dump(include=set(Selection.__annotations__), exclude_none=True)
    selection, ends = Selection(**asked), (query.from_x, query.to_x)
    if query.axis == "time":
        return _by_time(tx, run, query, selection)
    restarts, place = _restart_steps(tx, run), None
    if query.axis == "epoch":
        if (axis := epoch_axis(tx, run)) is None:
            return _without_points(tx, run, query)
        ends = tuple(axis.steps_at(np.array(ends)))
        restarts, place = axis.epochs_at(np.array(restarts)).tolist(), _rounded(axis.epochs_at)
    selection = _narrowed(selection, *ends)
    if selection.max_points:
        return (
            _curve(run, name, count, points, xs=place and place(points["step"]), restarts=restarts)
            for name, count, points in read_arrays(tx, run.id, query.names, selection)
        )
    fields = {"run": run.uid, "restarts": restarts} | ({} if place else {"xs": None})
    return (
        as_streamed_json(spooled(blocks, folder), place, name=name, **fields)
        for name, blocks in read_many_in_blocks(tx, run.id, query.names, selection)
    )


def _by_time(tx: Tx, run: Row, query: SeriesQuery, selection: Selection) -> _Curves:
    axis = time_axis(tx, run)
    period = Period(axis.seconds_at, query.from_x, query.to_x)
    within = replace(selection, period=period, max_points=query.max_points or MOST_THINNED_POINTS)
    for name, count, points in read_arrays(tx, run.id, query.names, within):
        xs = axis.seconds_at(points["time"])
        yield _curve(run, name, count, points, xs=xs, restarts=axis.restarts)


def _without_points(tx: Tx, run: Row, query: SeriesQuery) -> _Curves:
    for name, _, points in read_arrays(tx, run.id, query.names, Selection(max_points=1)):
        yield _curve(run, name, 0, points[:0], xs=None, restarts=[])


def _rounded(place: Placing) -> Placing:
    return lambda steps: place(steps).round(8)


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


def _curve(run: Row, name: str, count: int, points: PointArray, **placed: Any) -> list[bytes]:
    return [as_json(points, run=run.uid, name=name, count=count, **placed)]
