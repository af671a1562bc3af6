"""The states that a run may move between. Every move is a conditional update and an event."""

from towerwatch.wire.events import StateEvent
from towerwatch.wire.runs import FINAL_STATES, RunState
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError
from towerwatch_server.events.service import publish
from towerwatch_server.metrics.sealing import seal
from towerwatch_server.runs.tables import runs

TRANSITIONS: dict[RunState, frozenset[RunState]] = {
    "queued": frozenset({"running", "paused", "cancelled"}),
    "running": FINAL_STATES | {"queued", "paused", "lost"},
    "paused": frozenset({"queued", "cancelled"}),
    "lost": FINAL_STATES | {"running"},
    "succeeded": frozenset(),
    "failed": frozenset(),
    "cancelled": frozenset(),
}


def move(tx: Tx, run: Row, state: RunState, reason: str | None = None) -> None:
    values: dict[str, object] = {"state": state, "state_reason": reason}
    if state == "running" and run.started_at is None:
        values["started_at"] = tx.now
    values["ended_at"] = tx.now if state in FINAL_STATES else None  # A lost run may have had one.
    unchanged = runs.update().where(runs.c.id == run.id, runs.c.state == run.state)
    if state not in TRANSITIONS[run.state] or not tx.execute(unchanged.values(values)):
        raise ConflictError(f"The run's state is {run.state}, so it cannot become {state}.")
    if run.state == "running":
        seal(tx, run.id)
    publish(tx, run.id, StateEvent(run=run.uid, state=state, reason=reason))


def reopen(tx: Tx, run: Row) -> None:
    """The one way out of a final state, and only for a tracked run: its script may start again."""
    tx.update(runs, run.id, state="running", state_reason=None, ended_at=None)
    publish(tx, run.id, StateEvent(run=run.uid, state="running", reason=None))


def explain(tx: Tx, run: Row, reason: str | None) -> None:
    """Change only the reason, as when a running run has been asked to stop."""
    tx.update(runs, run.id, state_reason=reason)
    publish(tx, run.id, StateEvent(run=run.uid, state=run.state, reason=reason))
