"""End the attempts whose workers have fallen silent. Any number of servers may do it at once."""

import sqlalchemy as sa

from towerwatch_server.backend import Backend
from towerwatch_server.db.database import Tx
from towerwatch_server.queue import leases
from towerwatch_server.queue.kinds import Kinds
from towerwatch_server.queue.tables import attempts, rescue_passes

_OPEN = attempts.c.ended_at.is_(None)


def was_away(tx: Tx, lease_seconds: float) -> bool:
    """Stamp this pass. After a long gap, silence proves nothing: nobody was listening."""
    tx.insert_new(rescue_passes, id=1, at=tx.now)
    previous = tx.lock(rescue_passes, 1)
    tx.update(rescue_passes, 1, at=tx.now)
    return previous is not None and tx.now - previous.at > lease_seconds / 2


def extend_all_leases(tx: Tx, lease_seconds: float) -> None:
    tx.execute(attempts.update().where(_OPEN).values(expires_at=tx.now + lease_seconds))


def rescue_expired(backend: Backend, kinds: Kinds, as_of: float) -> None:
    """`as_of` is when the server last knew that it had been listening."""
    settings = backend.settings
    with backend.db.read() as tx:
        expired = tx.scalars(sa.select(attempts.c.id).where(_OPEN, attempts.c.expires_at < as_of))
    for attempt_id in expired:
        with backend.db.write() as tx:
            lease = leases.lock_open(tx, attempt_id)
            if lease is not None and lease.attempt.expires_at < as_of:
                worker = lease.attempt.worker_name
                reason = f"The worker {worker} was silent for {settings.lease_seconds:g} seconds."
                leases.end(tx, kinds, lease, "expired", reason, settings.max_attempts)
