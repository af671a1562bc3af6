"""The workers and the queue, as people see them."""

from typing import Any

import sqlalchemy as sa

from towerwatch.wire.queue import HeldJob, QueuedJob, Worker
from towerwatch.wire.runs import Attempt, Partner
from towerwatch_server.access.secrets import digest
from towerwatch_server.db.database import Tx
from towerwatch_server.db.schema import moment
from towerwatch_server.queue import partners, snapshot
from towerwatch_server.queue.model import Demand
from towerwatch_server.queue.tables import attempts, jobs


def list_workers(tx: Tx) -> list[Worker]:
    holders = snapshot.holders(tx)
    return [
        Worker(
            id=digest(row.id)[:32],  # Its own would let another worker act as it.
            name=row.name,
            online=row.online_until > tx.now,
            last_seen_at=moment(row.last_seen_at),
            unavailable=row.unavailable,
            cpu_slots=row.cpu_slots,
            gpus=row.gpus,
            data_roots=row.data_roots,
            models=row.models,
            peer_address=row.peer_address,
            jobs=[
                HeldJob(**_job(holder.job), gpus=list(holder.gpus), since=moment(holder.since))
                for holder in holders
                if holder.machine == row.id
            ],
        )
        for row in snapshot.registered_workers(tx)
    ]


def list_queue(tx: Tx) -> list[QueuedJob]:
    plan = snapshot.current_plan(tx)
    return [
        QueuedJob(**_job(job), reason=plan.reasons[job.id], since=moment(job.since))
        for job in plan.order
    ]


def list_attempts(tx: Tx, **job: object) -> list[Attempt]:
    """Of the job whose columns have these values."""
    query = sa.select(attempts, jobs.c.machines).join(jobs).filter_by(**job)
    return [
        Attempt(
            number=row.number,
            worker=row.worker_name,
            gpus=row.gpus,
            partners=[
                Partner(worker=partner.worker_name, gpus=partner.gpus)
                for partner in (partners.of(tx, row.id) if row.machines > 1 else ())
            ],
            start_step=row.start_step,
            started_at=moment(row.started_at),
            ended_at=moment(row.ended_at),
            outcome=row.outcome,
            reason=row.reason,
            environment=row.environment,
            exact=None if row.environment is None else not row.inexact_reasons,
            inexact_reasons=row.inexact_reasons or [],
        )
        for row in tx.all(query.order_by(attempts.c.number))
    ]


def _job(job: Demand) -> dict[str, Any]:
    fields = ("kind", "run", "name", "submitter", "priority", "device", "towers", "machines")
    return {"id": job.inference, **{field: getattr(job, field) for field in fields}}
