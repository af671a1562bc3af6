"""End the attempts whose workers have fallen silent. Any number of servers may do it at once."""

import logging

import sqlalchemy as sa

from towerwatch.wire.runs import AttemptOutcome
from towerwatch_server.backend import Backend
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.queue import leases, partners
from towerwatch_server.queue.kinds import Kinds
from towerwatch_server.queue.snapshot import REGISTERED_SECONDS
from towerwatch_server.queue.tables import attempt_partners, attempts, jobs, rescue_passes, workers

log = logging.getLogger(__name__)

_OPEN = attempts.c.ended_at.is_(None)
_AS_OF = sa.bindparam("as_of", type_=attempts.c.expires_at.type)
_EXPIRED = Prepared(sa.select(attempts.c.id).where(_OPEN, attempts.c.expires_at < _AS_OF))
_SILENT = Prepared(partners.present().where(attempt_partners.c.expires_at < _AS_OF))


def away_since(tx: Tx, lease_seconds: float) -> float | None:
    """Stamp this pass. After a long gap, say when it began: silence in it proves nothing."""
    tx.insert_new(rescue_passes, id=1, at=tx.now)
    previous = tx.lock(rescue_passes, 1)
    tx.update(rescue_passes, 1, at=tx.now)
    return previous.at if previous and tx.now - previous.at > lease_seconds / 2 else None


def extend_all_leases(tx: Tx, lease_seconds: float) -> None:
    # Their workers are all coming back now, and change these rows in other orders.
    running = sa.select(jobs.c.id).filter_by(state="running").order_by(jobs.c.id)
    tx.all(running.with_for_update(key_share=True))
    extended = {"expires_at": tx.now + lease_seconds}
    tx.execute(attempts.update().where(_OPEN).values(extended))
    of_open = attempt_partners.c.attempt_id.in_(sa.select(attempts.c.id).where(_OPEN))
    tx.execute(attempt_partners.update().where(of_open).values(extended))


def keep_workers_registered(tx: Tx, since: float, lease_seconds: float) -> None:
    """Those that counted before the gap get a lease to return, before a CPU takes their jobs."""
    last_moment = tx.now + lease_seconds - REGISTERED_SECONDS
    lapsing = workers.c.online_until.between(since - REGISTERED_SECONDS, last_moment)
    tx.execute(workers.update().where(lapsing).values(online_until=min(last_moment, tx.now)))


def rescue_expired(backend: Backend, kinds: Kinds, as_of: float) -> None:
    """`as_of` is when the server last knew that it had been listening."""
    settings = backend.settings
    with backend.db.read() as tx:
        expired = tx.scalars(_EXPIRED, as_of=as_of)
        silent = tx.all(_SILENT, as_of=as_of)
    for partner in silent:
        with backend.db.write() as tx:
            _dismiss(tx, partner, as_of, settings.lease_seconds)
    for attempt_id in expired:
        with backend.db.write() as tx:
            lease = leases.lock_open(tx, attempt_id)
            if lease is not None and lease.attempt.expires_at < as_of:
                reason = _silence(lease.attempt, settings.lease_seconds)
                leases.end(tx, kinds, lease, "expired", reason, settings.max_attempts)
                log.warning("%s Its %s job is taken from it.", reason, lease.job.kind)


def _dismiss(tx: Tx, seen: Row, as_of: float, lease_seconds: float) -> None:
    partner = leases.lock_open(tx, seen.attempt_id) and partners.still_present(tx, seen)
    if partner and partner.expires_at < as_of:
        # One that never had the job cannot have died of it.
        outcome: AttemptOutcome = "expired" if partner.token_sha256 else "interrupted"
        partners.depart(tx, partner, outcome, _silence(partner, lease_seconds))


def _silence(holder: Row, lease_seconds: float) -> str:
    return f"The worker {holder.worker_name} was silent for {lease_seconds:g} seconds."
