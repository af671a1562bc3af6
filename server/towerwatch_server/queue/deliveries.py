"""Take in what a worker delivers from an outbox: each report once, in order."""

import sqlalchemy as sa

from towerwatch.wire.base import made_storable
from towerwatch.wire.protocol import Delivery, Receipt
from towerwatch.wire.reports import BlobRef, Outcome
from towerwatch_server.blobs import service as blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.queue import leases, partners
from towerwatch_server.queue.kinds import Kinds, Lease
from towerwatch_server.queue.tables import attempt_blobs, attempts


def accept(tx: Tx, kinds: Kinds, lease: Lease, delivery: Delivery, max_attempts: int) -> Receipt:
    kind = kinds[lease.job.kind]
    sequence, log_offset = lease.attempt.sequence, lease.attempt.log_offset
    if delivery.log is not None and delivery.log.start == log_offset:
        log_offset = delivery.log.end
        if kind.log is not None:
            kind.log(tx, lease, delivery.log.text)
    for entry in delivery.entries:
        if entry.sequence <= sequence:
            continue
        sequence, report = entry.sequence, entry.report
        if isinstance(report, Outcome):
            reason = report.reason and made_storable(report.reason)
            leases.end(tx, kinds, lease, report.outcome, reason, max_attempts)
            break
        kind.record(tx, lease, report)
    tx.update(attempts, lease.attempt.id, sequence=sequence, log_offset=log_offset)
    return Receipt(sequence=sequence, log_offset=log_offset)


def accept_departure(tx: Tx, lease: Lease, outcome: Outcome) -> None:
    if (partner := lease.partner) is None:
        raise InvalidError.field("outcome", "an attempt's first machine ends it with a report")
    reason = outcome.reason and f"On {partner.worker_name}: {made_storable(outcome.reason)}"
    partners.depart(tx, partner, outcome.outcome, reason)


def keep_blob(tx: Tx, lease: Lease, blob: Row, sha256: str) -> None:
    if blob.sha256 != sha256:
        raise InvalidError.field("body", f"its SHA-256 is {blob.sha256}, and not the one named")
    tx.insert_new(attempt_blobs, attempt_id=lease.attempt.id, sha256=sha256, blob_id=blob.id)


def uploaded_blob(tx: Tx, lease: Lease, ref: BlobRef) -> int:
    """The id of a blob that this attempt has uploaded."""
    query = sa.select(attempt_blobs.c.blob_id).filter_by(
        attempt_id=lease.attempt.id, sha256=ref.sha256
    )
    # A file that two reports share was uploaded once, and the first has released it.
    blob_id: int | None = tx.scalar(query) or blobs.reuse(tx, ref.sha256)
    if blob_id is None:
        raise InvalidError.field("entries", f"the file {ref.sha256} was not uploaded first")
    return blob_id


def optional_blob(tx: Tx, lease: Lease, ref: BlobRef | None) -> int | None:
    return None if ref is None else uploaded_blob(tx, lease, ref)


def release_blobs(tx: Tx, lease: Lease, refs: list[BlobRef]) -> None:
    """Their report is in. A long attempt would otherwise keep every checkpoint it ever wrote."""
    named = attempt_blobs.c.sha256.in_([ref.sha256 for ref in refs])
    tx.execute(attempt_blobs.delete().where(attempt_blobs.c.attempt_id == lease.attempt.id, named))
