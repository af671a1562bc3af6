"""The workers and the queue, as people see them."""

from typing import Any

from towerwatch.wire.queue import HeldJob, QueuedJob, Worker
from towerwatch_server.db.database import Tx
from towerwatch_server.db.schema import moment
from towerwatch_server.queue import snapshot
from towerwatch_server.queue.model import Demand


def list_workers(tx: Tx) -> list[Worker]:
    holders = snapshot.holders(tx)
    return [
        Worker(
            id=row.id,
            name=row.name,
            online=row.online_until > tx.now,
            last_seen_at=moment(row.last_seen_at),
            unavailable=row.unavailable,
            cpu_slots=row.cpu_slots,
            gpus=row.gpus,
            data_roots=row.data_roots,
            models=row.models,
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


def _job(job: Demand) -> dict[str, Any]:
    fields = ("kind", "run", "name", "submitter", "priority", "towers")
    return {field: getattr(job, field) for field in fields}
