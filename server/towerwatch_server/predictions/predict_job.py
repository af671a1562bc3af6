"""The `predict` job, as the server sees it. An attempt goes on after the items it finds stored."""

from towerwatch.wire.protocol import PredictJob
from towerwatch.wire.reports import Predicted, Progress, Report
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.blobs import service as blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.inferences import service as inferences
from towerwatch_server.predictions.tables import predictions, segments
from towerwatch_server.queue.deliveries import optional_blob, release_blobs, uploaded_blob
from towerwatch_server.queue.kinds import Kind, Lease, Settled
from towerwatch_server.queue.tables import attempts


def _begin(tx: Tx, lease: Lease) -> PredictJob:
    prediction = inferences.of_job(tx, predictions, lease.job)
    return PredictJob(
        model=inferences.begin(tx, prediction),
        tta=prediction.tta,
        filename=prediction.filename,
        upload=blobs.reference(tx, prediction.upload_blob_id),
        top=prediction.top,
        embedding=prediction.embedding,
        item_count=prediction.item_count,
        error_count=prediction.error_count,
    )


def _record(tx: Tx, lease: Lease, report: Report) -> None:
    match report:
        case Progress():
            inferences.advance(tx, lease.job, report.fraction)
        case Predicted():
            _append(tx, lease, report)
            release_blobs(tx, lease, report.attachments())
        case _:
            raise InvalidError.field("entries", f"a prediction has no {report.kind} report")


def _append(tx: Tx, lease: Lease, report: Predicted) -> None:
    prediction = tx.get(predictions, lease.job.inference_id)
    if report.first != prediction.item_count:
        message = f"the next item is number {prediction.item_count}, and not {report.first}"
        raise InvalidError.field("entries", message)
    stop = report.first + report.count
    tx.insert(
        segments,
        prediction_id=prediction.id,
        start=report.first,
        stop=stop,
        items_blob_id=uploaded_blob(tx, lease, report.items),
        csv_blob_id=uploaded_blob(tx, lease, report.csv),
        mask_blob_id=optional_blob(tx, lease, report.mask),
    )
    errors = prediction.error_count + report.errors
    tx.update(predictions, prediction.id, item_count=stop, error_count=errors)
    tx.update(attempts, lease.attempt.id, made_progress=True)


def _settle(tx: Tx, job: Row, state: Settled, reason: str | None) -> None:
    inferences.settle(tx, job, state, reason)
    if state in FINAL_STATES:
        tx.update(predictions, job.inference_id, upload_blob_id=None)


PREDICT = Kind(begin=_begin, record=_record, settle=_settle)
