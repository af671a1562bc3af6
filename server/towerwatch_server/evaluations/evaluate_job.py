"""The `evaluate` job, as the server sees it. Each attempt scores the whole split."""

from towerwatch.wire.protocol import EvaluateJob
from towerwatch.wire.reports import Evaluated, Progress, Report
from towerwatch_server.datasets import service as datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.evaluations.tables import evaluations
from towerwatch_server.inferences import service as inferences
from towerwatch_server.insights import confusion
from towerwatch_server.queue.deliveries import optional_blob, uploaded_blob
from towerwatch_server.queue.kinds import Kind, Lease, Settled


def _begin(tx: Tx, lease: Lease) -> EvaluateJob:
    evaluation = inferences.of_job(tx, evaluations, lease.job)
    return EvaluateJob(
        model=inferences.begin(tx, evaluation),
        tta=evaluation.tta,
        dataset=datasets.files(tx, evaluation.dataset_id),
        split=evaluation.split,
    )


def _record(tx: Tx, lease: Lease, report: Report) -> None:
    match report:
        case Progress():
            inferences.advance(tx, lease.job, report.fraction)
        case Evaluated():
            evaluation = inferences.of_job(tx, evaluations, lease.job)
            classes = len(inferences.classes(tx, evaluation))
            tx.update(
                evaluations,
                evaluation.id,
                metrics=report.metrics,
                confusion=confusion.packed_cells(report.confusion, classes),
                examples_blob_id=uploaded_blob(tx, lease, report.examples),
                masks_blob_id=optional_blob(tx, lease, report.masks),
            )
        case _:
            raise InvalidError.field("entries", f"an evaluation has no {report.kind} report")


def _settle(tx: Tx, job: Row, state: Settled, reason: str | None) -> None:
    if state != "succeeded":
        inferences.advance(tx, job, 0.0)
        results = ("metrics", "confusion", "examples_blob_id", "masks_blob_id")
        tx.update(evaluations, job.inference_id, **dict.fromkeys(results))
    elif tx.get(evaluations, job.inference_id).metrics is None:
        raise InvalidError.field("entries", "an evaluation cannot succeed before its result is in")
    inferences.settle(tx, job, state, reason)


EVALUATE = Kind(begin=_begin, record=_record, settle=_settle)
