"""Register a worker, and give it the job that placement has for it."""

from collections.abc import Sequence

import sqlalchemy as sa

from towerwatch.wire.protocol import Assignment, Claim
from towerwatch.wire.runs import AttemptOutcome
from towerwatch_server.access.secrets import digest, new_secret
from towerwatch_server.backend import Backend
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.queue import inputs, leases, partners
from towerwatch_server.queue.kinds import Kinds, Lease
from towerwatch_server.queue.model import Seat
from towerwatch_server.queue.snapshot import current_plan
from towerwatch_server.queue.tables import attempt_partners, attempts, jobs, workers

_ONLINE_MARGIN_SECONDS = 10.0
_REMEMBERED_SECONDS = 30 * 86400
_KEPT_PLACES = Prepared(
    partners.present().where(
        attempt_partners.c.worker_id == sa.bindparam("worker"),
        attempt_partners.c.token_sha256.is_(None),
    )
)


def check_in(backend: Backend, kinds: Kinds, claim: Claim) -> bool:
    """Note the worker's devices, and end the attempts in its name that it does not know of.

    False for a claim that was held up, as in a frozen server, until the worker had made another.
    """
    info = claim.worker
    with backend.db.write() as tx:
        values = {
            **info.model_dump(mode="json", exclude={"id"}),
            "process": claim.process,
            "claim_number": claim.number,
            "last_seen_at": tx.now,
            "online_until": tx.now + claim.wait_seconds + _ONLINE_MARGIN_SECONDS,
        }
        is_later = (workers.c.process != claim.process) | (workers.c.claim_number < claim.number)
        update = workers.update().where(workers.c.id == info.id, is_later).values(values)
        if not tx.insert_new(workers, id=info.id, **values) and not tx.execute(update):
            return False
        _take_back_unknown(tx, backend, kinds, info.id, claim.holding)
    return True


def check_out(backend: Backend, kinds: Kinds, worker_id: str, *, for_good: bool) -> None:
    """The worker has stopped. A claim of its that is still being served gets nothing more."""
    with backend.db.write() as tx:
        tx.update(workers, worker_id, online_until=tx.now)
        _take_back_unknown(tx, backend, kinds, worker_id, holding=None)
        if for_good:
            tx.execute(workers.delete().where(workers.c.id == worker_id))


def forget_old_workers(tx: Tx) -> None:
    tx.execute(workers.delete().where(workers.c.online_until < tx.now - _REMEMBERED_SECONDS))


def try_claim(backend: Backend, kinds: Kinds, worker_id: str) -> Assignment | None:
    if backend.disk.is_full():  # The worker still counts, or a CPU would later take its jobs.
        return None
    lease_seconds = backend.settings.lease_seconds
    with backend.db.read() as tx:  # Most polls find nothing, and should not queue for the writer.
        if not _places_kept_for(tx, worker_id) and not _starts_for(tx, worker_id):
            return None
    with backend.db.write() as tx:
        # All, since a run on several machines takes the devices of workers that are not asking.
        online = workers.select().where(workers.c.online_until > tx.now).order_by(workers.c.id)
        locked = {row.id: row for row in tx.all(online.with_for_update(key_share=True))}
        if (worker := locked.get(worker_id)) is None:
            return None
        for place in _places_kept_for(tx, worker_id):
            if assignment := _take_place(tx, place, worker, lease_seconds):
                return assignment
        for job_id, seats in _starts_for(tx, worker_id):
            job = tx.lock(jobs, job_id, skip_locked=True)
            if job is not None and job.state == "queued":
                return _open_attempt(tx, kinds, job, worker, seats, lease_seconds)
    return None


def _starts_for(tx: Tx, worker_id: str) -> list[tuple[int, list[Seat]]]:
    starts = current_plan(tx, asking=worker_id).starts
    return [(job_id, seats) for job_id, seats in starts.items() if seats[0].machine == worker_id]


def _open_attempt(
    tx: Tx, kinds: Kinds, job: Row, worker: Row, seats: list[Seat], lease_seconds: float
) -> Assignment:
    token, (own, *others) = new_secret(), seats
    earlier = tx.scalar(sa.select(sa.func.count()).where(attempts.c.job_id == job.id))
    attempt = tx.insert(
        attempts,
        job_id=job.id,
        number=earlier + 1,
        token_sha256=digest(token),
        worker_id=worker.id,
        worker_name=worker.name,
        gpus=list(own.gpus),
        passed_jobs=sorted(own.passed),
        started_at=tx.now,
        expires_at=tx.now + lease_seconds,
    )
    tx.changed.add("queue")  # Its partners have a place to take, and the plan is another.
    partners.enlist(tx, attempt, others)
    tx.update(jobs, job.id, state="running", promised=False)
    order = kinds[job.kind].begin(tx, Lease(job, attempt))
    inputs.grant(tx, attempt.id, order)
    if others:
        partners.deposit_job(tx, attempt.id, order)
    return Assignment(
        attempt=attempt.id,
        token=token,
        lease_seconds=lease_seconds,
        gpus=attempt.gpus,
        job=order,
        limits=tx.limits,
    )


def _places_kept_for(tx: Tx, worker_id: str) -> Sequence[Row]:
    """As a partner, by another worker's claim."""
    return tx.all(_KEPT_PLACES, worker=worker_id)


def _take_place(tx: Tx, seen: Row, worker: Row, lease_seconds: float) -> Assignment | None:
    place = leases.lock_open(tx, seen.attempt_id) and partners.still_present(tx, seen)
    if not place:
        return None
    if worker.unavailable:
        reason = f"The worker {worker.name} takes no jobs: {worker.unavailable}."
        partners.depart(tx, place, "interrupted", reason)
        return None
    token, expires_at = new_secret(), tx.now + lease_seconds
    # The job lists every shard, and each heartbeat of each machine reads this row.
    taken = {"job": None, "token_sha256": digest(token), "expires_at": expires_at}
    tx.update(attempt_partners, place.id, **taken)
    return Assignment(
        attempt=place.attempt_id,
        token=token,
        lease_seconds=lease_seconds,
        gpus=place.gpus,
        job=place.job,
        limits=tx.limits,
        rank=place.rank,
    )


def _take_back_unknown(
    tx: Tx, backend: Backend, kinds: Kinds, worker_id: str, holding: list[int] | None
) -> None:
    """`holding` is None for a worker that has said goodbye."""
    led, joined = _unknown_attempts(tx, worker_id, holding), _unknown_places(tx, worker_id, holding)
    # All first and in order, since two workers may each be a partner in the other's run.
    for job_id in sorted({row.job_id for row in (*led, *joined)}):
        tx.lock(jobs, job_id)
    for seen in led:
        if lease := leases.lock_open(tx, seen.id):
            began = bool(lease.attempt.sequence or lease.attempt.log_offset)
            outcome, reason = _how_it_was_lost(lease.attempt, began, orderly=holding is None)
            leases.end(tx, kinds, lease, outcome, reason, backend.settings.max_attempts)
    for seen in joined:
        if place := partners.still_present(tx, seen):
            loss = _how_it_was_lost(place, began=bool(place.peer), orderly=holding is None)
            partners.depart(tx, place, *loss)


def _unknown_attempts(tx: Tx, worker_id: str, holding: list[int] | None) -> Sequence[Row]:
    own = sa.select(*attempts.c["id", "job_id"]).filter_by(worker_id=worker_id, ended_at=None)
    return tx.all(own.where(attempts.c.id.not_in(holding or [])).order_by(attempts.c.job_id))


def _unknown_places(tx: Tx, worker_id: str, holding: list[int] | None) -> Sequence[Row]:
    own = partners.present().where(attempt_partners.c.worker_id == worker_id)
    if holding is not None:
        taken = attempt_partners.c.token_sha256.is_not(None)
        own = own.where(taken, attempt_partners.c.attempt_id.not_in(holding))
    return tx.all(own.add_columns(attempts.c.job_id))


def _how_it_was_lost(holder: Row, began: bool, *, orderly: bool) -> tuple[AttemptOutcome, str]:
    """A job that takes its worker down must use up its attempts, or it would do so for ever."""
    if orderly:
        return "interrupted", f"The worker {holder.worker_name} was stopped."
    if began:
        return "crashed", f"The worker {holder.worker_name} died, and was started again."
    return "interrupted", "The job never reached the worker."
