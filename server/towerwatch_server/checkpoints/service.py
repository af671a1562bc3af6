"""Register, find, pin, delete and prune checkpoints. Whoever changes them holds the run's lock."""

import uuid
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from towerwatch.spec.schema import ResolvedCheckpoints
from towerwatch.wire.checkpoints import CheckpointKind
from towerwatch.wire.events import CheckpointEvent
from towerwatch.wire.inferences import NOUNS
from towerwatch.wire.runs import FINAL_STATES, Best
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.checkpoints import retention
from towerwatch_server.checkpoints.tables import checkpoints
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.events.service import publish
from towerwatch_server.findings.service import wanted_checkpoints
from towerwatch_server.inferences.tables import UNFINISHED, inferences
from towerwatch_server.metrics.summaries import mark_best
from towerwatch_server.runs.tables import runs
from towerwatch_server.warm_starts.tables import warm_starts

_SHORTEST_PREFIX = 6
"""A shorter one is more likely a step, which could match some other checkpoint's id."""


def register(tx: Tx, run: Row, **columns: Any) -> None:
    row = tx.insert(checkpoints, uid=uuid.uuid4().hex, run_id=run.id, created_at=tx.now, **columns)
    prune(tx, run)
    event = CheckpointEvent(run=run.uid, id=row.uid, kind=kind(row), step=row.step, epoch=row.epoch)
    publish(tx, run.id, event)


def prune(tx: Tx, run: Row) -> None:
    """Drop what need not be kept, and note on the run which checkpoint is now the best."""
    rules = ResolvedCheckpoints.model_validate(run.spec["checkpoints"])
    rows = {row.step: row for row in of_run(tx, run.id)}
    forked = set(tx.scalars(sa.select(runs.c.parent_checkpoint).filter_by(parent_uid=run.uid)))
    uids = [row.uid for row in rows.values()]
    uses = (warm_starts.c.checkpoint_uid, inferences.c.checkpoint_uid)
    wanted = forked.union(
        tx.scalars(sa.union(*(sa.select(used).where(used.in_(uids)) for used in uses))),
        wanted_checkpoints(tx, run),
    )
    candidates = [
        retention.Candidate(step, value(row, rules.metric), row.pinned or row.uid in wanted)
        for step, row in rows.items()
    ]
    dropped = [rows[step].id for step in rows.keys() - retention.kept(candidates, rules)]
    tx.execute(checkpoints.delete().where(checkpoints.c.id.in_(dropped)))

    ranking = retention.ranked(candidates, rules)
    best = _best(rows[ranking[0]], rules.metric) if ranking else None
    tx.update(runs, run.id, best=best)
    mark_best(tx, run.id, best.metrics if best else {})


def of_run(tx: Tx, run_id: int) -> Sequence[Row]:
    """Oldest first, without their cards."""
    columns = [column for column in checkpoints.c if column is not checkpoints.c.card]
    return tx.all(sa.select(*columns).filter_by(run_id=run_id).order_by(checkpoints.c.step))


def newest(tx: Tx, run_id: int, *, scored: bool = False) -> Row | None:
    query = checkpoints.select().filter_by(run_id=run_id).order_by(checkpoints.c.step.desc())
    if scored:
        query = query.where(checkpoints.c.model_blob_id.is_not(None))
    return tx.first(query.limit(1))


def find(tx: Tx, run: Row, ref: str, *, scored: bool = False) -> Row:
    """By id or its start, `best` or `latest`. With `scored`, only one with a model will do."""
    if ref == "latest":
        row = newest(tx, run.id, scored=scored)
    else:
        uid = run.best["checkpoint"] if ref == "best" and run.best else ref
        begins_so = checkpoints.c.uid.startswith(uid, autoescape=True)
        begins_so &= sa.literal(len(uid) >= _SHORTEST_PREFIX)
        rows = tx.all(checkpoints.select().filter_by(run_id=run.id).where(begins_so).limit(2))
        if len(rows) > 1:
            raise NotFoundError(f"Several checkpoints have ids that start with {ref!r}.")
        row = rows[0] if rows else None
    if row is None and ref == "latest" and not scored:
        raise NotFoundError(f"The run has no checkpoint yet. Its state is {run.state}.")
    if row is None and ref in ("best", "latest"):
        lacking = "a finite score" if ref == "best" else "a model"
        raise NotFoundError(f"The run has no checkpoint with {lacking}. Its state is {run.state}.")
    if row is None:
        raise NotFoundError(
            f"The run has no checkpoint {ref!r}. It may have been pruned. Name one by its id (at "
            f"least {_SHORTEST_PREFIX} characters of it), `best` or `latest`, and not by its step."
        )
    if scored and row.model_blob_id is None:
        raise NotFoundError(
            f"The checkpoint at step {row.step} only holds the state to resume from. "
            "Ask for `best` or `latest`, which have a model."
        )
    return row


def set_pinned(tx: Tx, run: Row, checkpoint: Row, *, pinned: bool) -> None:
    tx.update(checkpoints, checkpoint.id, pinned=pinned)
    prune(tx, run)


def has_pins(run_id: int | sa.ColumnElement[int]) -> sa.Exists:
    return sa.exists().where(checkpoints.c.run_id == run_id, checkpoints.c.pinned)


def delete(tx: Tx, run: Row, checkpoint: Row) -> None:
    if checkpoint.pinned:
        raise ConflictError("This checkpoint is pinned. Unpin it first.")
    if run.state not in FINAL_STATES and checkpoint.id == find(tx, run, "latest").id:
        raise ConflictError(f"The run is {run.state}, and would resume from this checkpoint.")
    users = inferences.select().filter_by(checkpoint_uid=checkpoint.uid).where(UNFINISHED)
    if user := tx.first(users.limit(1)):
        raise ConflictError(
            f"The {NOUNS[user.kind]} {user.uid[:8]} needs this checkpoint. Cancel it, or wait for "
            "it to end."
        )
    tx.execute(checkpoints.delete().where(checkpoints.c.id == checkpoint.id))
    prune(tx, run)


def inherit(tx: Tx, parent_id: int, fork: Row, step: int) -> None:
    for row in of_run(tx, parent_id):
        if row.step <= step:
            changes = {"uid": uuid.uuid4().hex, "run_id": fork.id, "pinned": False}
            tx.copy(checkpoints, checkpoints.c.id == row.id, **changes)
    prune(tx, fork)


def stored_bytes(tx: Tx, run_id: int) -> int:
    columns = checkpoints.c["state_blob_id", "model_blob_id", "masks_blob_id"]
    used = sa.union(*(sa.select(column).filter_by(run_id=run_id) for column in columns))
    return tx.total(blobs.c.size, blobs.c.id.in_(used))


def kind(row: Row) -> CheckpointKind:
    return "resume" if row.model_blob_id is None else "scored"


def value(row: Row, metric: str) -> float | None:
    return None if row.model_blob_id is None else float(row.metrics.get(metric, "NaN"))


def _best(row: Row, metric: str) -> Best:
    return Best(
        checkpoint=row.uid,
        epoch=row.epoch,
        step=row.step,
        metric=metric,
        value=row.metrics[metric],
        metrics=row.metrics,
    )
