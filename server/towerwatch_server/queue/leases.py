"""Check an attempt's token, keep its lease, and decide what follows when it ends."""

import hmac
from dataclasses import replace

import sqlalchemy as sa

from towerwatch.wire.protocol import Heartbeat, HeartbeatReply
from towerwatch.wire.runs import AttemptOutcome
from towerwatch_server.access.secrets import digest
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.errors import ConflictError
from towerwatch_server.queue import jobs as job_service
from towerwatch_server.queue import partners
from towerwatch_server.queue.kinds import Kinds, Lease, Settled
from towerwatch_server.queue.tables import (
    attempt_blobs,
    attempt_inputs,
    attempt_partners,
    attempts,
    jobs,
)

STOP_REASONS = {
    "cancel": "Cancelled on request.",
    "pause": "Paused on request.",
    "preempt": "Preempted, to make room for another run.",
}

_DEATHS = ("crashed", "expired")
_OVER = "This attempt is over, and its job may be in other hands. Stop working on it."
_IS_THE_ONE = attempts.c.id == sa.bindparam("attempt")
_JOB_OF = Prepared(sa.select(attempts.c.job_id).where(_IS_THE_ONE))
_IF_OPEN = Prepared(attempts.select().where(_IS_THE_ONE, attempts.c.ended_at.is_(None)))


def lock_open(tx: Tx, attempt_id: int) -> Lease | None:
    """Lock the attempt's job, and only then look whether the attempt is still open."""
    job = tx.lock(jobs, tx.scalar(_JOB_OF, attempt=attempt_id))
    attempt = _open_attempt(tx, attempt_id)
    return Lease(job, attempt) if job and attempt else None


def hold(tx: Tx, attempt_id: int, token: str, *, or_partner: bool = False) -> Lease:
    """Every write by a worker starts here, in the transaction that makes the write."""
    lease = lock_open(tx, attempt_id)
    if lease is None:
        raise ConflictError(_OVER)
    return replace(lease, partner=_bearer(tx, lease.attempt, token, or_partner))


def verify(tx: Tx, attempt_id: int, token: str, *, or_partner: bool = False) -> None:
    """The same check without the lock, for reads."""
    attempt = _open_attempt(tx, attempt_id)
    if attempt is None:
        raise ConflictError(_OVER)
    _bearer(tx, attempt, token, or_partner)


def _bearer(tx: Tx, attempt: Row, token: str, or_partner: bool) -> Row | None:
    """The partner whose token it is, or None if it is the attempt's own."""
    if hmac.compare_digest(attempt.token_sha256, digest(token)):
        return None
    for partner in partners.of(tx, attempt.id) if or_partner else ():
        if not partner.outcome and hmac.compare_digest(partner.token_sha256 or "", digest(token)):
            return partner
    raise ConflictError(_OVER)


def renew(
    tx: Tx, kinds: Kinds, lease: Lease, beat: Heartbeat, lease_seconds: float
) -> HeartbeatReply:
    if lease.partner:
        tx.update(attempt_partners, lease.partner.id, expires_at=tx.now + lease_seconds)
    else:
        tx.update(attempts, lease.attempt.id, expires_at=tx.now + lease_seconds)
        if beat.system and (sample := kinds[lease.job.kind].sample):
            sample(tx, lease, beat.system)
    crew = partners.exchange_news(tx, lease, beat) if lease.job.machines > 1 else None
    return HeartbeatReply(stop=lease.job.stop_request, crew=crew)


def end(
    tx: Tx,
    kinds: Kinds,
    lease: Lease,
    outcome: AttemptOutcome,
    reason: str | None,
    max_attempts: int,
) -> None:
    job, attempt = lease.job, tx.get(attempts, lease.attempt.id)
    if job.machines > 1:
        partners.deposit_job(tx, attempt.id, None)
        outcome, reason = partners.overall(tx, attempt.id, outcome, reason)
    if outcome == "interrupted" and job.stop_request is not None:
        reason = STOP_REASONS[job.stop_request]
    elif outcome in ("crashed", "failed") and not reason:
        reason = f"The job {outcome}."
    tx.update(attempts, attempt.id, ended_at=tx.now, outcome=outcome, reason=reason)
    for files in (attempt_blobs, attempt_inputs):
        tx.execute(files.delete().where(files.c.attempt_id == attempt.id))

    failures = 0 if attempt.made_progress else job.failures + (outcome in _DEATHS)
    tx.update(jobs, job.id, failures=failures)
    state = _next_state(job, outcome, exhausted=failures >= max_attempts)
    if state == "failed" and outcome in _DEATHS and failures > 1:
        reason = f"{reason} That makes {failures} attempts in a row that died with no progress."
    elif state in ("cancelled", "paused"):
        reason = STOP_REASONS[job.stop_request]
    (job_service.requeue if state == "queued" else job_service.withdraw)(tx, job)
    kinds[job.kind].settle(tx, job, state, reason)


def _next_state(job: Row, outcome: AttemptOutcome, *, exhausted: bool) -> Settled:
    if outcome == "succeeded" or outcome == "failed":
        return outcome
    if job.stop_request == "cancel":
        return "cancelled"
    if job.stop_request == "pause":
        return "paused"
    return "failed" if exhausted and outcome in _DEATHS else "queued"


def _open_attempt(tx: Tx, attempt_id: int) -> Row | None:
    return tx.first(_IF_OPEN, attempt=attempt_id)
