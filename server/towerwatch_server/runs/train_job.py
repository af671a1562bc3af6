"""The `train` job, as the server sees it."""

from collections.abc import Mapping

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import first_position
from towerwatch.wire.events import RewindEvent
from towerwatch.wire.metrics import Points
from towerwatch.wire.protocol import ResumePoint, TrainJob
from towerwatch.wire.reports import (
    Breakdown,
    Checkpointed,
    Checkup,
    EpochExamples,
    FileWritten,
    Histograms,
    LogPoint,
    Metrics,
    Report,
    Started,
)
from towerwatch_server.blobs import service as blobs
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.datasets import service as datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.events.service import publish
from towerwatch_server.examples import store as examples
from towerwatch_server.files import service as files
from towerwatch_server.findings import examination
from towerwatch_server.findings import service as findings
from towerwatch_server.insights import epochs, histograms, weight_stats
from towerwatch_server.logs import service as logs
from towerwatch_server.metrics import history, ingest
from towerwatch_server.queue import partners
from towerwatch_server.queue.deliveries import optional_blob, release_blobs, uploaded_blob
from towerwatch_server.queue.kinds import Kind, Lease, Settled
from towerwatch_server.queue.tables import attempts
from towerwatch_server.runs import states
from towerwatch_server.runs.tables import runs
from towerwatch_server.warm_starts import service as warm_starts


def _begin(tx: Tx, lease: Lease) -> TrainJob:
    run, attempt = _run_of(tx, lease.job), lease.attempt
    checkpoint = checkpoints.newest(tx, run.id)
    spec = ResolvedSpec.model_validate(run.spec)
    step = checkpoint.step if checkpoint else first_position(spec).step
    epoch = checkpoint.epoch if checkpoint else 0
    tx.update(attempts, attempt.id, start_step=step)
    tx.update(runs, run.id, step=step, epoch=epoch)
    if attempt.number > 1:
        history.supersede_after(tx, run.id, step)
        for store in (weight_stats, histograms, examples, findings):
            store.discard_after(tx, run.id, step)
        publish(tx, run.id, RewindEvent(run=run.uid, step=step, attempt=attempt.number))
    states.move(tx, run, "running")
    names = " and ".join(one.worker_name for one in (attempt, *partners.of(tx, attempt.id)))
    logs.remark(tx, run, f"Attempt {attempt.number} on {names}, from step {step}.")

    resume = None
    if checkpoint is not None:
        state = blobs.reference(tx, checkpoint.state_blob_id)
        resume = ResumePoint(state=state, environment=checkpoint.environment)
    dataset = datasets.files(tx, run.dataset_id)
    init = None if resume else warm_starts.file(tx, run.id)
    return TrainJob(
        run=run.uid, name=run.name, spec=spec, dataset=dataset, resume=resume, init=init
    )


def _record(tx: Tx, lease: Lease, report: Report) -> None:
    run = _run_of(tx, lease.job)
    match report:
        case Started():
            facts = {"environment": report.environment, "inexact_reasons": report.inexact_reasons}
            tx.update(attempts, lease.attempt.id, **facts)
            weight_stats.describe_model(tx, run.id, report)
            if report.warm_start is not None:
                warm_starts.record(tx, run.id, report.warm_start)
        case FileWritten():
            files.add_once(tx, run.id, report.name, uploaded_blob(tx, lease, report.file))
        case Metrics():
            tx.update(runs, run.id, step=report.step, epoch=report.epoch)
            points = ingest.to_arrays(report.series, tx.now)
            ingest.append(tx, run, lease.attempt.number, points, report.step)
        case Checkpointed():
            _register_checkpoint(tx, lease, run, report)
        case _:
            _record_insight(tx, lease, run, report)
    if attachments := report.attachments():
        release_blobs(tx, lease, attachments)


def _record_insight(tx: Tx, lease: Lease, run: Row, report: Report) -> None:
    match report:
        case LogPoint():
            weight_stats.record(tx, run.id, report)
        case Histograms():
            histograms.record(tx, run.id, report)
        case EpochExamples():
            examples.record(tx, run, report, uploaded_blob(tx, lease, report.table))
        case Checkup():
            examination.examine(tx, run, report.step)
        case Breakdown():
            examination.examine_breakdown(tx, run, report)
        case _:
            raise InvalidError.field("entries", f"training has no {report.kind} report")


def _register_checkpoint(tx: Tx, lease: Lease, run: Row, report: Checkpointed) -> None:
    attempt = tx.get(attempts, lease.attempt.id)
    step, scores = report.position.step, report.scores
    if attempt.environment is None:
        raise InvalidError.field("entries", "a checkpoint came before the `started` report")
    if not 0 <= step <= run.total_steps:
        raise InvalidError.field("entries", f"the run has no step {step} to checkpoint")
    newest = checkpoints.newest(tx, run.id)
    if newest is not None and step <= newest.step:
        return  # An attempt that is stopped before its first step saves what it started from.
    if scores is not None:
        epochs.record(tx, run, step, report.epoch, scores, optional_blob(tx, lease, scores.cases))
        # Before pruning, which spares the checkpoint that a finding wants.
        examination.examine(tx, run, step, validated=True)
    checkpoints.register(
        tx,
        run,
        step=step,
        epoch=report.epoch,
        position=report.position,
        environment=attempt.environment,
        state_blob_id=uploaded_blob(tx, lease, report.state),
        model_blob_id=uploaded_blob(tx, lease, scores.model) if scores else None,
        masks_blob_id=optional_blob(tx, lease, scores.masks) if scores else None,
        metrics=scores.metrics if scores else {},
        card=scores.card if scores else None,
    )
    tx.update(attempts, attempt.id, made_progress=step > attempt.start_step)


def _settle(tx: Tx, job: Row, state: Settled, reason: str | None) -> None:
    run = _run_of(tx, job)
    if state == "succeeded" and run.step < run.total_steps:
        reason = f"Stopped early, after epoch {run.epoch}: the score had stopped improving."
        examination.examine_early_stop(tx, run)
    if state == "failed":
        reason = findings.failure(tx, run.id) or reason
    if reason is not None:
        logs.remark(tx, run, reason)
    states.move(tx, run, state, reason)


def _log(tx: Tx, lease: Lease, text: str) -> None:
    logs.append(tx, _run_of(tx, lease.job), text)


def _sample(tx: Tx, lease: Lease, readings: Mapping[str, float]) -> None:
    run = _run_of(tx, lease.job)
    batch = [Points(name=name, steps=[run.step], values=[v]) for name, v in readings.items()]
    ingest.append(tx, run, lease.attempt.number, ingest.to_arrays(batch, tx.now), run.step)


def _run_of(tx: Tx, job: Row) -> Row:
    run = tx.lock(runs, job.run_id)
    assert run is not None  # The job is locked, and would be deleted with its run.
    return run


TRAIN = Kind(begin=_begin, record=_record, settle=_settle, log=_log, sample=_sample)
