"""The other machines of an attempt on several. They come and go; only the first ends the attempt.

That lets it deliver the checkpoints it has written, whatever has become of the others.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from towerwatch.wire.protocol import CrewNews, Heartbeat, JobOrder
from towerwatch.wire.runs import AttemptOutcome
from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.queue.kinds import Lease
from towerwatch_server.queue.model import Seat
from towerwatch_server.queue.tables import attempt_partners, attempts, workers

_BY_GRAVITY = ("failed", "expired", "crashed", "interrupted")
_MOST_REASONS = 2


def enlist(tx: Tx, attempt: Row, seats: Sequence[Seat]) -> None:
    for rank, seat in enumerate(seats, 1):
        tx.insert(
            attempt_partners,
            attempt_id=attempt.id,
            rank=rank,
            worker_id=seat.machine,
            worker_name=tx.get(workers, seat.machine).name,
            gpus=list(seat.gpus),
            passed_jobs=sorted(seat.passed),
            expires_at=attempt.expires_at,
        )


def deposit_job(tx: Tx, attempt_id: int, job: JobOrder | None) -> None:
    """For each to find at its next claim. None takes it away."""
    tx.execute(attempt_partners.update().filter_by(attempt_id=attempt_id).values(job=job))


def of(tx: Tx, attempt_id: int) -> Sequence[Row]:
    return tx.all(attempt_partners.select().filter_by(attempt_id=attempt_id).order_by("rank"))


def present() -> Select:
    """Those that have not left an attempt that is open, in the order that jobs are locked in."""
    open_ones = attempt_partners.select().join(attempts).where(attempts.c.ended_at.is_(None))
    return open_ones.where(attempt_partners.c.outcome.is_(None)).order_by(attempts.c.job_id)


def still_present(tx: Tx, partner: Row) -> Row | None:
    """Ask once the job is locked."""
    return tx.first(present().where(attempt_partners.c.id == partner.id))


def depart(tx: Tx, partner: Row, outcome: AttemptOutcome, reason: str | None) -> None:
    tx.update(attempt_partners, partner.id, outcome=outcome, reason=reason)


def exchange_news(tx: Tx, lease: Lease, beat: Heartbeat) -> CrewNews:
    if beat.peer is not None:
        table, row = (
            (attempt_partners, lease.partner) if lease.partner else (attempts, lease.attempt)
        )
        tx.update(table, row.id, peer=beat.peer)
    if beat.stopping:
        tx.update(attempts, lease.attempt.id, stopping=True)
    others = of(tx, lease.attempt.id)
    first_peer = tx.scalar(sa.select(attempts.c.peer).filter_by(id=lease.attempt.id))
    peers = [first_peer, *(partner.peer for partner in others)]
    return CrewNews(
        peers=peers if all(peers) else None,
        stopping=lease.attempt.stopping,
        broken=any(partner.outcome in _BY_GRAVITY for partner in others),
    )


def overall(
    tx: Tx, attempt_id: int, outcome: AttemptOutcome, reason: str | None
) -> tuple[AttemptOutcome, str | None]:
    """How the attempt ended, given how its first machine did, which may be only an effect."""
    if outcome in ("succeeded", "failed"):
        return outcome, reason
    left = [(one.outcome, one.reason) for one in of(tx, attempt_id) if one.outcome in _BY_GRAVITY]
    endings = sorted([(outcome, reason), *left], key=lambda ending: _BY_GRAVITY.index(ending[0]))
    reasons = [why for _, why in endings if why]
    return endings[0][0], " ".join(reasons[:_MOST_REASONS]) or None
