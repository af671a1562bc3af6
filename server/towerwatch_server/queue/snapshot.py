"""Read the workers, the running jobs and the queue into the values that placement takes."""

import sqlalchemy as sa

from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.db.prepared import Prepared
from towerwatch_server.inferences.tables import inferences
from towerwatch_server.queue.model import Demand, Holder, Machine, Plan
from towerwatch_server.queue.placement import place
from towerwatch_server.queue.tables import attempt_partners, attempts, jobs, workers
from towerwatch_server.runs.tables import runs

REGISTERED_SECONDS = 600.0
"""How long a worker that is gone still counts, so that a restart sends no GPU job to a CPU."""

_ANY_QUEUED = Prepared(sa.select(jobs.c.id).where(jobs.c.state == "queued").limit(1))


def current_plan(tx: Tx, asking: str | None = None) -> Plan:
    if tx.scalar(_ANY_QUEUED) is None:  # Each worker asks up to five times a second.
        return Plan()
    queued = [_demand(row) for row in tx.all(_jobs().where(jobs.c.state == "queued"))]
    running = holders(tx)
    # On PostgreSQL a writer sees claims that commit between its queries.
    taken = {holder.job.id for holder in running}
    return place(machines(tx), running, [job for job in queued if job.id not in taken], asking)


def registered_workers(tx: Tx) -> list[Row]:
    recent = workers.c.online_until > tx.now - REGISTERED_SECONDS
    return list(tx.all(workers.select().where(recent).order_by(workers.c.name, workers.c.id)))


def machines(tx: Tx) -> list[Machine]:
    return [
        Machine(
            id=row.id,
            name=row.name,
            online=row.online_until > tx.now,
            fault=row.unavailable,
            cpu_slots=row.cpu_slots,
            data_roots=tuple(row.data_roots),
            models=tuple(row.models),
            takes_peers=row.peer_address is not None,
            gpus=tuple(gpu["index"] for gpu in row.gpus),
            unavailable={
                gpu["index"]: gpu["unavailable"] for gpu in row.gpus if gpu["unavailable"]
            },
        )
        for row in registered_workers(tx)
    ]


def holders(tx: Tx) -> list[Holder]:
    """A partner that has left keeps its place, since the job will want it back at once."""
    is_open = sa.and_(attempts.c.job_id == jobs.c.id, attempts.c.ended_at.is_(None))
    running = _jobs().join(attempts, is_open).where(jobs.c.state == "running").order_by(jobs.c.id)
    running = running.add_columns(*attempts.c["started_at", "stopping"])
    seat = ("worker_id", "gpus", "passed_jobs")
    rows = list(tx.all(running.add_columns(*attempts.c[seat])))
    if any(row.machines > 1 for row in rows):
        rows += tx.all(
            running.join(
                attempt_partners, attempt_partners.c.attempt_id == attempts.c.id
            ).add_columns(*attempt_partners.c[seat])
        )
    return [
        Holder(
            job=_demand(row),
            machine=row.worker_id,
            gpus=tuple(row.gpus),
            passed=frozenset(row.passed_jobs),
            stopping=row.stop_request is not None or row.stopping,
            since=row.started_at,
        )
        for row in rows
    ]


def _jobs() -> Select:
    return sa.select(
        jobs,
        sa.func.coalesce(runs.c.name, datasets.c.name).label("name"),
        sa.func.coalesce(inferences.c.submitter, runs.c.submitter).label("submitter"),
        inferences.c.uid.label("inference_uid"),
        *runs.c["uid", "priority", "preemptible"],
    ).select_from(
        jobs.outerjoin(runs, jobs.c.run_id == runs.c.id)
        .outerjoin(datasets, jobs.c.dataset_id == datasets.c.id)
        .outerjoin(inferences, jobs.c.inference_id == inferences.c.id)
    )


def _demand(row: Row) -> Demand:
    return Demand(
        id=row.id,
        name=row.name,
        kind=row.kind,
        run=row.uid,
        inference=row.inference_uid,
        device=row.device,
        towers=row.towers,
        machines=row.machines,
        priority=row.priority or 0,
        preemptible=bool(row.preemptible) and row.kind != "predict",
        submitter=row.submitter,
        promised=row.promised,
        since=row.created_at,
        path=row.path,
        plugin=row.plugin,
    )
