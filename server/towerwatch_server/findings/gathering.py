"""Read a run's `Record`. However long the run, it is a few small queries and no blob."""

import numpy as np
import sqlalchemy as sa

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import first_position
from towerwatch.wire.checkpoints import Epoch
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.reports import MarginCounts
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.examples.tables import example_tables
from towerwatch_server.findings import service
from towerwatch_server.findings.record import Curve, LayerLog, Record
from towerwatch_server.insights import confusion, weight_stats
from towerwatch_server.insights.tables import epochs, log_points
from towerwatch_server.metrics.reading import read_many
from towerwatch_server.metrics.selection import Selection
from towerwatch_server.queue.tables import attempts, jobs

_STEPS = 5000
_LOG_POINTS = 12
_STEPS_BETWEEN_LOG_POINTS = 20
"""Where they are logged more often than this, some are passed over."""
_EPOCHS = 500
_CONFUSIONS = 2
_MARGINS = 2


def gather(tx: Tx, run: Row, step: int, *, validated: bool = False) -> Record:
    spec = ResolvedSpec.model_validate(run.spec)
    facts = DatasetFacts.model_validate(tx.get(datasets, run.dataset_id).facts)
    start = run.parent_position["step"] if run.parent_position else first_position(spec).step

    def latest(table: sa.Table, columns: tuple[str, ...], count: int, **where: str) -> list[Row]:
        query = sa.select(*table.c[columns]).filter_by(run_id=run.id, **where)
        own = query.where(table.c.step > start, table.c.step <= step)
        return list(tx.all(own.order_by(table.c.step.desc()).limit(count)))[::-1]

    names = ["train/loss", f"train/{'macro_dice' if facts.volumes else 'accuracy'}"]
    since = max(start, step - _STEPS) + 1
    loss, score, input_wait = _curves(tx, run.id, [*names, "system/input_wait"], since, step)
    [opening] = _curves(tx, run.id, ["train/loss"], start + 1, start + 1)
    stride = max(1, _STEPS_BETWEEN_LOG_POINTS // spec.watch.every_steps)
    logged = [row.step for row in latest(log_points, ("step",), _LOG_POINTS * stride)]
    margins = latest(example_tables, ("margins",), _MARGINS, split="train")
    return Record(
        spec=spec,
        facts=facts,
        on_gpu=_on_gpu(tx, run.id),
        start_step=start,
        step=step,
        last_step=run.total_steps,
        seconds=tx.now - run.started_at,
        standing={row.kind: _numbers(row) for row in service.standing(tx, run.id)},
        first_loss=float(opening.values[0]) if opening else None,
        loss=loss,
        score=score,
        input_wait=input_wait,
        layers=_layer_log(tx, run.id, logged[::-stride][::-1]),
        epochs=[
            Epoch(**row._asdict()) for row in latest(epochs, ("epoch", "step", "metrics"), _EPOCHS)
        ],
        confusions=[
            confusion.unpacked(row.confusion, len(facts.classes))
            for row in (latest(epochs, ("confusion",), _CONFUSIONS) if validated else ())
        ],
        margins=[MarginCounts(**row.margins) for row in margins if row.margins],
    )


def _on_gpu(tx: Tx, run_id: int) -> bool:
    query = sa.select(attempts.c.environment).join(jobs, jobs.c.id == attempts.c.job_id)
    newest = query.where(jobs.c.run_id == run_id).order_by(attempts.c.number.desc()).limit(1)
    return (tx.scalar(newest) or {}).get("device") == "gpu"


def _numbers(finding: Row) -> dict[str, float]:
    """Those that are not finite are stored as text."""
    return {name: float(value) for name, value in finding.details["evidence"].items()}


def _curves(tx: Tx, run_id: int, names: list[str], first: int, last: int) -> list[Curve]:
    found = read_many(tx, run_id, names, Selection(from_step=first, to_step=last))
    points = {series.name: (series.steps, series.values) for series in found}
    curves = []
    for steps, values in (points.get(name, ([], [])) for name in names):
        finite = np.isfinite(values)
        curves.append(Curve(np.array(steps, np.int64)[finite], np.array(values, float)[finite]))
    return curves


def _layer_log(tx: Tx, run_id: int, steps: list[int]) -> LayerLog:
    watched = weight_stats.layers(tx, run_id)
    return LayerLog(watched, steps, next(weight_stats.blocks(tx, run_id, watched, steps), {}))
