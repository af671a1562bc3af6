"""Fill a database with one long series and many short runs, through the server's own functions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from towerwatch.wire.metrics import MetricsBatch, Points
from towerwatch.wire.runs import Finish, NewRun
from towerwatch_server.db.database import Database, Tx
from towerwatch_server.events.tables import events
from towerwatch_server.metrics import ingest
from towerwatch_server.metrics.codec import POINT
from towerwatch_server.metrics.tables import chunks, series
from towerwatch_server.runs import submission, tracked
from towerwatch_server.runs.lookup import lock_run
from towerwatch_server.runs.tables import params, runs, tags

LONG_RUN = "f" * 32
SPIKE = 99.0
_ORIGINALS = 250
_POINTS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Trial:
    id: str
    created_at: float
    optimizer: str
    loss: float
    accuracy: float


@dataclass(frozen=True)
class Seeded:
    """What replies are checked against."""

    values: NDArray[np.float64]
    """Of the long series, at the steps from 0 on."""
    trials: list[Trial]


def seed(db: Database, points: int, run_count: int) -> Seeded:
    """Making a run takes milliseconds, so most are copies of a few hundred with other scores."""
    originals = min(_ORIGINALS, run_count)
    with db.write() as tx:
        for number in range(originals):
            _add_run(tx, number)
    with db.write() as tx:
        _copy_runs(tx, run_count // originals - 1)
    values = np.exp(np.linspace(0, -3, points)) + np.random.default_rng(0).uniform(0, 0.1, points)
    values[points // 3] = SPIKE
    with db.write() as tx:
        trials = _trials(tx)
        _add_long_run(tx, values)
    _settle(db)
    return Seeded(values, trials)


def _trials(tx: Tx) -> list[Trial]:
    optimizers, losses, accuracies = (
        {row[0]: row[1] for row in tx.all(query)}
        for query in (
            sa.select(params.c.run_id, params.c.text).filter_by(key="optimizer"),
            sa.select(series.c.run_id, series.c.last).filter_by(name="val/loss"),
            sa.select(series.c.run_id, series.c.last).filter_by(name="val/accuracy"),
        )
    )
    return [
        Trial(uid, created_at, optimizers[run], losses[run], accuracies[run])
        for run, uid, created_at in tx.all(sa.select(*runs.c["id", "uid", "created_at"]))
    ]


def _settle(db: Database) -> None:
    """What PostgreSQL's autovacuum would do within a minute."""
    if not db.is_sqlite:
        with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def _add_long_run(tx: Tx, values: NDArray[np.float64]) -> None:
    random, count = np.random.default_rng(0), len(values)
    run = lock_run(tx, submission.submit(tx, NewRun(id=LONG_RUN, name="long")))
    for start in range(0, count, _POINTS_AT_ONCE):
        steps = np.arange(start, min(count, start + _POINTS_AT_ONCE))
        points = np.empty(len(steps), POINT)
        points["step"] = steps
        points["time"] = tx.now * 1000 + 30 * steps + random.integers(0, 10, len(steps))
        points["value"] = values[steps]
        ingest.append(tx, run, 0, {"loss": points}, int(steps[-1]))
    tracked.finish(tx, LONG_RUN, Finish())


def _add_run(tx: Tx, number: int) -> None:
    """With ten params, a tag and four series."""
    random, steps = np.random.default_rng(number), list(range(1, 11))
    chosen = {
        "learning_rate": round(10 ** random.uniform(-4, -1), 5),
        "optimizer": ("adam", "sgd", "adamw")[number % 3],
        **{f"option_{n}": int(random.integers(100)) for n in range(8)},
    }
    new = NewRun(
        id=f"0000{random.bytes(14).hex()}",
        name=f"trial-{number}",
        project=f"project-{number % 8}",
        tags={"sweep": f"s{number // 50}"},
        params=chosen,
    )
    names = ("train/loss", "val/loss", "train/accuracy", "val/accuracy")
    logged = [Points(name=name, steps=steps, values=random.random(10).tolist()) for name in names]
    run = submission.submit(tx, new)
    tracked.log_metrics(tx, run, MetricsBatch(series=logged))
    tracked.finish(tx, run, Finish())


def _copy_runs(tx: Tx, copies: int) -> None:
    """With the rows that they keep for good. Summaries move a little, so that no two tie."""
    old, new, new_series = runs.alias(), runs.alias(), series.alias()
    last = tx.scalar(sa.select(sa.func.max(runs.c.id)))

    def insert(table: sa.Table, source: sa.FromClause, **changes: Any) -> None:
        columns = [column for column in table.c if column.name != "id"]
        values = [changes.get(column.name, column) for column in columns]
        rows = sa.select(*values).select_from(source).where(new.c.id > last).order_by(new.c.id)
        tx.execute(table.insert().from_select(columns, rows))
        if tx.connection.dialect.name == "postgresql":
            tx.execute(sa.text(f"ANALYZE runs, {table.name}"))

    for copy in range(1, copies + 1):
        uid = sa.literal(f"{copy:04x}").concat(sa.func.substr(runs.c.uid, 5))
        columns = [column for column in runs.c if column.name != "id"]
        earlier = {
            name: runs.c[name] - 60 * copy for name in ("created_at", "started_at", "ended_at")
        }
        values = [(earlier | {"uid": uid}).get(column.name, column) for column in columns]
        tx.execute(runs.insert().from_select(columns, sa.select(*values).where(runs.c.id <= last)))

    pairs = new.join(old, old.c.uid == sa.literal("0000").concat(sa.func.substr(new.c.uid, 5)))
    for table in (params, tags):
        insert(table, pairs.join(table, table.c.run_id == old.c.id), run_id=new.c.id)
    lasting = sa.and_(events.c.run_id == old.c.id, events.c.expires_at.is_(None))
    insert(events, pairs.join(events, lasting), run_id=new.c.id)
    pairs = pairs.join(series, series.c.run_id == old.c.id)
    moved = {name: series.c[name] + new.c.id * 1e-8 for name in ("last", "min", "max")}
    insert(series, pairs, run_id=new.c.id, **moved)
    same = sa.and_(new_series.c.run_id == new.c.id, new_series.c.name == series.c.name)
    pairs = pairs.join(new_series, same).join(chunks, chunks.c.series_id == series.c.id)
    insert(chunks, pairs, series_id=new_series.c.id)
