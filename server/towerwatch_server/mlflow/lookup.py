"""Find the run that a request names, to read it or to write to it."""

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.runs import tracked
from towerwatch_server.runs.lookup import find_run


def find(tx: Tx, run_id: str) -> Row:
    """By its whole id: MLflow has no prefixes, so a short id is a mistake."""
    if len(run_id) != 32:
        raise NotFoundError(f"There is no run {run_id[:100]!r}.")
    return find_run(tx, run_id)


def find_tracked(tx: Tx, run_id: str) -> Row:
    run = find(tx, run_id)
    if run.kind != "tracked":
        raise ConflictError(
            f"Towerwatch trains the run {run.name!r} itself, so MLflow's clients can only read it."
        )
    return run


def writing_to(tx: Tx, run_id: str) -> Row:
    """The run, locked. MLflow's clients send no heartbeat, so each write counts as one."""
    tracked.heartbeat(tx, find_tracked(tx, run_id).uid)
    return find_run(tx, run_id)
