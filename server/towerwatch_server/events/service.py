"""Publish events in the transaction that they tell of, and read what a viewer has not seen."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch.wire.events import Event, ReloadEvent, StateEvent
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.db.batches import delete_in_batches
from towerwatch_server.db.database import Database, Row, Select, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.events.tables import events
from towerwatch_server.runs.tables import runs

KEPT_SECONDS = 600.0
_EVENTS_AT_ONCE = 500
"""Shared among the runs of a read, of which each gets one at least. Viewers hold them till sent."""
_RUNS_AT_ONCE = 10_000

Seen = dict[int, int]
"""The last revision that a viewer has of each run, by the run's row id."""
_Place = tuple[int, int]
"""One item of that."""

_NEXT_REVISION = Prepared(
    runs.update()
    .where(runs.c.id == sa.bindparam("run"))
    .values(revision=runs.c.revision + 1)
    .returning(runs.c.revision)
)
_WATCHED = sa.select(*runs.c["id", "uid", "revision", "state", "state_reason"]).where(
    runs.c.id.in_(sa.bindparam("ids")), ~runs.c.purging
)
_SEEN = runs.c.revision - sa.bindparam("lag")
_BEHIND = (
    sa.select(*events.c["run_id", "revision", "name", "data"])
    .join_from(runs, events)
    .where(
        runs.c.id.in_(sa.bindparam("ids")),
        events.c.revision > _SEEN,
        events.c.revision <= _SEEN + sa.bindparam("most"),
    )
    .order_by(runs.c.id, events.c.revision)
)


@dataclass(frozen=True)
class Published:
    run_id: int
    revision: int
    name: str
    data: str


@dataclass(frozen=True)
class News:
    events: list[Published]
    hurry: bool
    """More events, or the end, can be read at once."""
    ended: bool
    """Every run had ended, and the viewer had seen it all."""


def publish(tx: Tx, run_id: int, event: Event) -> None:
    publish_json(tx, run_id, type(event), event.model_dump_json())


def publish_json(tx: Tx, run_id: int, kind: type[Event], data: str) -> None:
    tx.changed.add("events")
    # The update locks the run's row, so revisions are committed in order and without gaps.
    tx.add(
        events,
        run_id=run_id,
        revision=tx.scalar(_NEXT_REVISION, run=run_id),
        name=kind.event,
        data=data,
        created_at=tx.now,
        expires_at=None if kind is StateEvent else tx.now + KEPT_SECONDS,
    )


def news_since(tx: Tx, viewers: Sequence[Seen]) -> list[News]:
    """For each viewer. What several have missed is read once. `tx` must be a snapshot."""
    watched = _among(tx, _WATCHED, {run_id for seen in viewers for run_id in seen})
    by_id = {run.id: run for run in watched}
    missed = _missed(tx, by_id, {place for seen in viewers for place in seen.items()})
    going = {run.id for run in watched if run.state not in FINAL_STATES}
    news = []
    for seen in viewers:
        by_run = [missed[place] for place in seen.items() if place in missed]
        over = going.isdisjoint(seen)
        hurry = over or any(last.revision < by_id[last.run_id].revision for *_, last in by_run)
        found = [event for of_run in by_run for event in of_run]
        news.append(News(found, hurry, ended=over and not found))
    return news


def _missed(
    tx: Tx, by_id: Mapping[int, Row], places: Collection[_Place]
) -> dict[_Place, list[Published]]:
    # Most are one or two revisions behind, so a few queries serve any number of runs.
    by_lag: dict[int, list[int]] = defaultdict(list)
    for run_id, revision in places:
        if run_id in by_id and (lag := by_id[run_id].revision - revision):
            by_lag[lag].append(run_id)
    missed, most = {}, max(1, _EVENTS_AT_ONCE // max(1, sum(map(len, by_lag.values()))))
    for lag, run_ids in by_lag.items():
        found: dict[int, list[Published]] = defaultdict(list)
        for row in _among(tx, _BEHIND, run_ids, lag=lag, most=most):
            found[row.run_id].append(Published(*row))
        for run in (by_id[run_id] for run_id in run_ids):
            is_whole = len(found[run.id]) == min(lag, most)
            missed[run.id, run.revision - lag] = found[run.id] if is_whole else _fresh_start(run)
    return missed


def _fresh_start(run: Row) -> list[Published]:
    told = (
        ReloadEvent(run=run.uid),
        StateEvent(run=run.uid, state=run.state, reason=run.state_reason),
    )
    return [Published(run.id, run.revision, each.event, each.model_dump_json()) for each in told]


def _among(tx: Tx, query: Select, run_ids: Collection[int], **bound: int) -> list[Row]:
    ids = list(run_ids)
    parts = (ids[start : start + _RUNS_AT_ONCE] for start in range(0, len(ids), _RUNS_AT_ONCE))
    return [row for part in parts for row in tx.all(query, ids=part, **bound)]


def expire_events(db: Database) -> None:
    with db.read() as tx:
        now = tx.now
    delete_in_batches(db, events, events.c.expires_at < now)
