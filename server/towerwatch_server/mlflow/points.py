"""Log metrics to a run's series, and read the latest by MLflow's rules."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import pydantic_core

from towerwatch.wire.metrics import MetricsBatch, Points
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.metrics import summaries
from towerwatch_server.metrics.tables import series
from towerwatch_server.mlflow import models
from towerwatch_server.mlflow.messages import Metric
from towerwatch_server.mlflow.protocol import Entity
from towerwatch_server.runs import tracked

_Point = tuple[int, int, float]
"""Step, time and value."""


def log(tx: Tx, run: Row, metrics: Sequence[Metric]) -> None:
    """The client sends a request again when its reply is lost, so its hash is the batch's id."""
    if not metrics:
        return
    by_name: dict[str, list[_Point]] = defaultdict(list)
    # By the value's text, since NaN equals nothing.
    for metric in {(m.key, m.step, m.timestamp, repr(m.value)): m for m in metrics}.values():
        by_name[metric.key].append((metric.step, metric.timestamp, metric.value))
    batch = MetricsBatch(
        batch_id=hashlib.sha256(pydantic_core.to_json(metrics)).hexdigest(),
        series=[_series(name, points) for name, points in by_name.items()],
    )
    earlier = summaries.last_points(tx, run.id, list(by_name))
    if tracked.store_metrics(tx, run, batch):
        for name, point in earlier.items():
            by_name[name].append(point)
        latest = {name: max(points, key=_recency) for name, points in by_name.items()}
        summaries.set_last_points(tx, run.id, latest)
        models.add_points(tx, run, [metric for metric in metrics if metric.model_id])


def latest(tx: Tx, run_ids: Collection[int]) -> dict[int, list[Entity]]:
    query = series.select().where(series.c.run_id.in_(run_ids), series.c.points > 0)
    found: dict[int, list[Entity]] = defaultdict(list)
    for row in tx.all(query.order_by(series.c.name)):
        value = math.nan if row.last is None else row.last
        found[row.run_id].append(view(row.name, (row.last_step, row.last_time, value)))
    return found


def view(key: str, point: _Point) -> Entity:
    step, time, value = point
    return {"key": key, "value": value, "timestamp": time, "step": step}


def _series(name: str, points: list[_Point]) -> Points:
    steps, times, values = zip(*points, strict=True)
    seconds = [time / 1000 for time in times]
    return Points(name=name, steps=list(steps), values=list(values), times=seconds)


def _recency(point: _Point) -> _Point:
    """Not by arrival: a client that logs in the background sends from several threads at once."""
    step, time, value = point
    return step, time, 0 if math.isnan(value) else value
