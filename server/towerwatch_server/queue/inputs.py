"""The files that an attempt may fetch: those that its job was handed out with, and no others."""

import sqlalchemy as sa

from towerwatch.wire.protocol import JobOrder
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import NotFoundError
from towerwatch_server.queue.tables import attempt_inputs


def grant(tx: Tx, attempt_id: int, job: JobOrder) -> None:
    if hashes := {file.sha256 for file in (*job.inputs(), *job.shards())}:
        rows = [{"attempt_id": attempt_id, "sha256": sha256} for sha256 in hashes]
        tx.each(attempt_inputs.insert(), rows)


def require(tx: Tx, attempt_id: int, sha256: str) -> None:
    if not tx.first(sa.select(attempt_inputs).filter_by(attempt_id=attempt_id, sha256=sha256)):
        raise NotFoundError(f"This job has no file with the SHA-256 {sha256}.")
