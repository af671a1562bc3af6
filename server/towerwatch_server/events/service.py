"""Publish events in the transaction that they tell of, and read what a viewer has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch.wire.events import Event, ReloadEvent, StateEvent
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.db.batches import delete_in_batches
from towerwatch_server.db.database import Database, Row, Tx
from towerwatch_server.events.tables import events
from towerwatch_server.runs.tables import runs

_NEXT_REVISION = (
    runs.update()
    .where(runs.c.id == sa.bindparam("run"))
    .values(revision=runs.c.revision + 1)
    .returning(runs.c.revision)
)

KEPT_SECONDS = 600.0
_AT_ONCE = 200


@dataclass(frozen=True)
class Published:
    run_id: int
    revision: int
    name: str
    data: str


@dataclass(frozen=True)
class News:
    events: list[Published]
    ended: bool
    """Every run had ended, and the viewer had seen it all."""


def publish(tx: Tx, run_id: int, event: Event) -> None:
    # The update locks the run's row, so revisions are committed in order and without gaps.
    tx.add(
        events,
        run_id=run_id,
        revision=tx.scalar(_NEXT_REVISION, run=run_id),
        name=event.event,
        data=event.model_dump_json(),
        created_at=tx.now,
        expires_at=None if isinstance(event, StateEvent) else tx.now + KEPT_SECONDS,
    )


def news_since(tx: Tx, seen: Mapping[int, int]) -> News:
    """`seen` maps each run's row id to the last revision that the viewer has."""
    columns = runs.c["id", "uid", "revision", "state", "state_reason"]
    watched = tx.all(sa.select(*columns).where(runs.c.id.in_(seen), ~runs.c.purging))
    behind = [run for run in watched if run.revision != seen[run.id]]
    found = [event for run in behind for event in _catch_up(tx, run, seen[run.id])]
    return News(found, ended=not found and all(run.state in FINAL_STATES for run in watched))


def _catch_up(tx: Tx, run: Row, seen: int) -> list[Published]:
    missed = sa.and_(events.c.run_id == run.id, events.c.revision > seen)
    rows = tx.all(events.select().where(missed).order_by(events.c.revision).limit(_AT_ONCE))
    if rows and rows[-1].revision == seen + len(rows):
        return [Published(run.id, row.revision, row.name, row.data) for row in rows]
    fresh_start = (
        ReloadEvent(run=run.uid),
        StateEvent(run=run.uid, state=run.state, reason=run.state_reason),
    )
    return [Published(run.id, run.revision, e.event, e.model_dump_json()) for e in fresh_start]


def expire_events(db: Database) -> None:
    with db.read() as tx:
        now = tx.now
    delete_in_batches(db, events, events.c.expires_at < now)
