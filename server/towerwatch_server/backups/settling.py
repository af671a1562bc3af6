"""Put right what was true when a backup was taken, and is not when it is restored."""

from dataclasses import dataclass

import sqlalchemy as sa

from towerwatch_server.access import tokens
from towerwatch_server.access.tables import sessions
from towerwatch_server.blobs.tables import referred_to
from towerwatch_server.db.database import Tx
from towerwatch_server.job_kinds import KINDS
from towerwatch_server.mlflow.tables import logged_models
from towerwatch_server.queue import leases
from towerwatch_server.queue.tables import attempts
from towerwatch_server.runs.tables import projects, runs
from towerwatch_server.settings import ServerSettings

_REASON = "The server was restored from a backup."


@dataclass(frozen=True)
class Settled:
    interrupted_jobs: int
    tokens: list[str]
    """In force again, even if they have been revoked since."""


def settle(tx: Tx, tables: sa.MetaData, taken_at: float) -> Settled:
    interrupted = _interrupt_attempts(tx)
    # Their files are not restored, so no upload must be taken for one of them.
    tx.execute(tables.tables["blobs"].delete().where(~referred_to(tables)))
    # People may have signed out since.
    tx.execute(sessions.delete())
    # Time in a backup does not count, or the first start would empty the trash.
    for table in (runs, projects, logged_models):
        later = table.c.deleted_at + max(0, tx.now - taken_at)
        tx.execute(table.update().where(table.c.deleted_at.is_not(None)).values(deleted_at=later))
    names = [token.name for token in tokens.every(tx, revoked=False)]
    return Settled(interrupted, names)


def _interrupt_attempts(tx: Tx) -> int:
    """A worker that went on with one would leave a gap, having dropped what it delivered since.

    Attempts that began after the backup need nothing. Their ids will be given out again, but each
    write is checked against its attempt's own token.
    """
    still_open = tx.scalars(sa.select(attempts.c.id).where(attempts.c.ended_at.is_(None)))
    for attempt_id in still_open:
        if lease := leases.lock_open(tx, attempt_id):
            leases.end(tx, KINDS, lease, "interrupted", _REASON, ServerSettings.max_attempts)
    return len(still_open)
