"""The running summary of each series, which run lists show, filter and sort by."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import numpy as np
import sqlalchemy as sa

from towerwatch_server.db import statements
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.metrics.codec import PointArray, decode_chunk, join
from towerwatch_server.metrics.tables import chunks, series

_EMPTY: dict[str, Any] = {
    "points": 0,
    **dict.fromkeys(("last_step", "last_time", "last", "min", "max")),
}
_SUMMARIES = (
    sa.select(*series.c["run_id", "name", "last", "min", "max", "points"])
    .where(series.c.run_id.in_(sa.bindparam("runs")), series.c.points > 0)
    .order_by(series.c.run_id, series.c.name)
)
_NAMES_AT_ONCE = 100


def named(tx: Tx, run_id: int, names: Collection[str]) -> dict[str, Row]:
    """The rows of those of these series that the run has."""
    listed = list(names)
    found: list[Row] = []
    for start in range(0, len(listed), _NAMES_AT_ONCE):
        some = {
            f"name_{at}": name for at, name in enumerate(listed[start : start + _NAMES_AT_ONCE])
        }
        found += tx.all(_with_names(len(some)), run=run_id, **some)
    return {row.name: row for row in found}


def absorb(
    tx: Tx, run_id: int, by_name: Mapping[str, PointArray], known: Mapping[str, Row]
) -> dict[int, PointArray]:
    """Fold new points into their series, creating any not `known`. Returns them by series id."""
    if new := [name for name in by_name if name not in known]:
        tx.each(series.insert(), [{"run_id": run_id, "name": name, **_EMPTY} for name in new])
        known = {**known, **named(tx, run_id, new)}
    rows = [known[name] for name in by_name]
    updates = list(map(_merged, rows, _summaries(by_name.values())))
    tx.each(statements.update(series, tuple(_EMPTY)), updates)
    return {row.id: points for row, points in zip(rows, by_name.values(), strict=True)}


def count(tx: Tx, run_id: int) -> int:
    return int(tx.scalar(sa.select(sa.func.count()).where(series.c.run_id == run_id)))


def rebuild(tx: Tx, series_id: int) -> None:
    """Work the summary out again from the chunks. The run has no pending batches."""
    live = sa.and_(chunks.c.series_id == series_id, ~chunks.c.superseded)
    totals = sa.func.sum(chunks.c.points), sa.func.min(chunks.c.low), sa.func.max(chunks.c.high)
    count, low, high = tx.one(sa.select(*totals).where(live))
    summary = _EMPTY
    if count:
        newest = sa.select(chunks.c.id).where(live).order_by(chunks.c.last_step.desc())
        final = tx.get(chunks, tx.scalar(newest.order_by(chunks.c.id.desc()).limit(1)))
        (summary,) = _summaries([decode_chunk(final.data)])
        summary |= {"points": int(count), "min": low, "max": high}
    tx.update(series, series_id, **summary)


def mark_best(tx: Tx, run_id: int, metrics: Mapping[str, float]) -> None:
    """Note each series' value at the run's best checkpoint."""
    of_run = series.update().where(series.c.run_id == run_id)
    tx.execute(of_run.values(best=None))
    for name, value in metrics.items():
        tx.execute(of_run.where(series.c.name == name).values(best=_nullable(value)))


def last_points(tx: Tx, run_id: int, names: list[str]) -> dict[str, tuple[int, int, float]]:
    """The step, time and value that each of these series is listed with."""
    return {
        name: (row.last_step, row.last_time, math.nan if row.last is None else row.last)
        for name, row in named(tx, run_id, names).items()
        if row.points
    }


def set_last_points(tx: Tx, run_id: int, points: Mapping[str, tuple[int, int, float]]) -> None:
    """For a writer with its own rule for which of the points at the greatest step is the last."""
    by_name = series.update().where(series.c.run_id == run_id, series.c.name == sa.bindparam("key"))
    rows = [
        {"key": name, "last_step": step, "last_time": time, "last": _nullable(value)}
        for name, (step, time, value) in points.items()
    ]
    tx.each(by_name, rows)


def of_runs(
    tx: Tx, run_ids: Collection[int], names: Collection[str] | None
) -> dict[int, dict[str, dict[str, Any]]]:
    """The fields of a `Summary`, by run and name."""
    query = _SUMMARIES if names is None else _SUMMARIES.where(series.c.name.in_(names))
    found: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for run_id, name, last, low, high, points in tx.all(query, runs=list(run_ids)):
        value = math.nan if last is None else last
        found[run_id][name] = {"last": value, "min": low, "max": high, "count": points}
    return found


def run_counts(tx: Tx, run_ids: Collection[int]) -> dict[str, int]:
    """How many of these runs have each name."""
    query = sa.select(series.c.name, sa.func.count()).where(series.c.run_id.in_(run_ids))
    return {row.name: row[1] for row in tx.all(query.group_by(series.c.name))}


@cache
def _with_names(count: int) -> Prepared:
    names = series.c.name.in_([sa.bindparam(f"name_{at}") for at in range(count)])
    of_run = series.c.run_id == sa.bindparam("run")
    return Prepared(sa.select(*series.c["id", "name", *_EMPTY]).where(of_run, names))


def _summaries(parts: Collection[PointArray]) -> list[dict[str, Any]]:
    """Of each part, none of which is empty. All at once, since most are a few points long."""
    points, counts = join(parts), np.array([len(part) for part in parts])
    starts, steps, values = counts.cumsum() - counts, points["step"], points["value"]
    at_greatest_step = steps == np.maximum.reduceat(steps, starts).repeat(counts)
    lasts = points[np.maximum.reduceat(np.arange(len(points)) * at_greatest_step, starts)]
    finite = np.where(np.isfinite(values), values, np.nan)
    columns = counts, lasts, np.fmin.reduceat(finite, starts), np.fmax.reduceat(finite, starts)
    return [
        {
            "points": count,
            "last_step": step,
            "last_time": time,
            "last": _nullable(value),
            "min": _nullable(low),
            "max": _nullable(high),
        }
        for count, (step, time, value), low, high in zip(
            *(column.tolist() for column in columns), strict=True
        )
    ]


def _merged(before: Row, added: dict[str, Any]) -> dict[str, Any]:
    after = added | {"row": before.id, "points": before.points + added["points"]}
    if before.points and before.last_step > added["last_step"]:
        after.update(last_step=before.last_step, last_time=before.last_time, last=before.last)
    if before.min is not None:
        after["min"] = before.min if added["min"] is None else min(before.min, added["min"])
        after["max"] = before.max if added["max"] is None else max(before.max, added["max"])
    return after


def _nullable(value: float) -> float | None:
    return None if math.isnan(value) else value
