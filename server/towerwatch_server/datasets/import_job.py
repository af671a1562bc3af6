"""The `import` job, as the server sees it."""

from towerwatch.wire.base import MAX_STEP, made_storable
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.protocol import ImportJob
from towerwatch.wire.reports import Imported, Problems, Progress, Report, ShardWritten
from towerwatch_server.blobs import service as blobs
from towerwatch_server.datasets.service import address
from towerwatch_server.datasets.tables import datasets, problems, shards
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.queue.deliveries import uploaded_blob
from towerwatch_server.queue.kinds import Kind, Lease, Settled


def _begin(tx: Tx, lease: Lease) -> ImportJob:
    dataset = tx.get(datasets, lease.job.dataset_id)
    _discard_result(tx, dataset.id)
    tx.execute(problems.delete().where(problems.c.dataset_id == dataset.id))
    return ImportJob(
        dataset=address(dataset),
        filename=dataset.filename,
        upload=None if lease.job.path else blobs.reference(tx, dataset.upload_blob_id),
        options=dataset.options,
    )


def _record(tx: Tx, lease: Lease, report: Report) -> None:
    dataset_id = lease.job.dataset_id
    match report:
        case Progress():
            tx.update(datasets, dataset_id, progress=report.fraction)
        case Problems():
            rows = [{key: made_storable(text) for key, text in item} for item in report.problems]
            tx.each(problems.insert().values(dataset_id=dataset_id), rows)
        case ShardWritten():
            uploaded_blob(tx, lease, report.file)
        case Imported():
            _store(tx, lease, report)
        case _:
            raise InvalidError.field("entries", f"an import has no {report.kind} report")


def _store(tx: Tx, lease: Lease, report: Imported) -> None:
    _require_training_counts(report.facts)
    dataset_id = lease.job.dataset_id
    _discard_result(tx, dataset_id)
    rows = [
        {"dataset_id": dataset_id, "number": number, "blob_id": uploaded_blob(tx, lease, shard)}
        for number, shard in enumerate(report.shards)
    ]
    tx.each(shards.insert(), rows)
    tx.update(
        datasets,
        dataset_id,
        progress=1.0,
        facts=report.facts,
        index_blob_id=uploaded_blob(tx, lease, report.index),
        size_bytes=sum(file.size for file in (report.index, *report.shards)),
    )


def _require_training_counts(facts: DatasetFacts) -> None:
    """Every list of data sets works out its imbalance from them."""
    counts = facts.class_counts.get("train", [])
    whole = len(counts) == len(facts.classes) and all(0 <= n <= MAX_STEP for n in counts)
    if facts.kind == "images" and not (whole and any(counts)):
        raise InvalidError.field("entries", "the facts must count each class's training pictures")


def _settle(tx: Tx, job: Row, state: Settled, reason: str | None) -> None:
    if state == "succeeded":
        if tx.get(datasets, job.dataset_id).facts is None:
            raise InvalidError.field("entries", "an import cannot succeed before its result is in")
        tx.update(datasets, job.dataset_id, state="ready", upload_blob_id=None)
    elif state != "queued":
        _discard_result(tx, job.dataset_id)
        tx.update(datasets, job.dataset_id, state="failed", error=reason, upload_blob_id=None)


def _discard_result(tx: Tx, dataset_id: int) -> None:
    tx.execute(shards.delete().where(shards.c.dataset_id == dataset_id))
    tx.update(datasets, dataset_id, progress=0.0, facts=None, index_blob_id=None, size_bytes=0)


IMPORT = Kind(begin=_begin, record=_record, settle=_settle)
