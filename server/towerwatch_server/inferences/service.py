"""Queue and find predictions and evaluations, and move them through their states."""

import uuid
from typing import Any

import sqlalchemy as sa

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.inferences import NOUNS, InferenceKind, NewInference
from towerwatch.wire.protocol import TrainedModel
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.blobs import service as blobs
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.datasets import service as datasets
from towerwatch_server.datasets.tables import datasets as dataset_table
from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.db.prefixes import find_by_prefix
from towerwatch_server.errors import ConflictError, InvalidError
from towerwatch_server.inferences.tables import inferences
from towerwatch_server.queue import jobs
from towerwatch_server.queue.kinds import Settled
from towerwatch_server.runs.lookup import lock_run, require_out_of_trash
from towerwatch_server.runs.tables import runs


def hold_checkpoint(tx: Tx, run_ref: str, checkpoint_ref: str) -> tuple[Row, Row]:
    """The run and its checkpoint, which cannot be pruned before the transaction ends."""
    run = require_out_of_trash(lock_run(tx, run_ref))
    if run.kind != "queued":
        raise ConflictError("A tracked run is trained elsewhere, so it has no model here.")
    return run, checkpoints.find(tx, run, checkpoint_ref, scored=True)


def enqueue(
    tx: Tx, kind: InferenceKind, run: Row, checkpoint: Row, request: NewInference, device: str
) -> Row:
    spec = ResolvedSpec.model_validate(run.spec)
    if request.tta == "ten_crop" and datasets.kind(tx, run.dataset_id) == "volumes":
        raise InvalidError.field("tta", "ten_crop is for pictures. A segmenter takes flips or none")
    inference = tx.insert(
        inferences,
        uid=uuid.uuid4().hex,
        kind=kind,
        run_id=run.id,
        checkpoint_uid=checkpoint.uid,
        step=checkpoint.step,
        epoch=checkpoint.epoch,
        tta=request.tta or spec.validation.tta,
        submitter=request.submitter or run.submitter,
        state="queued",
        created_at=tx.now,
    )
    jobs.enqueue(
        tx, kind, run_id=run.id, inference_id=inference.id, device=device, model=spec.model
    )
    return inference


def joined(details: sa.Table) -> Select:
    """One kind's rows, with the shared columns and those of its own table."""
    own: list[sa.Column[Any]] = [column for column in details.c if column.name != "id"]
    run = runs.c.uid.label("run_uid"), runs.c.dataset_id.label("run_dataset_id")
    tables = inferences.join(details).join(runs, inferences.c.run_id == runs.c.id)
    return sa.select(inferences, *own, *run).select_from(tables)


def find(tx: Tx, details: sa.Table, kind: InferenceKind, ref: str) -> Row:
    return find_by_prefix(tx, joined(details), inferences.c.uid, ref, NOUNS[kind])


def of_job(tx: Tx, details: sa.Table, job: Row) -> Row:
    return tx.one(joined(details).where(inferences.c.id == job.inference_id))


def require_success(inference: Row) -> Row:
    noun = NOUNS[inference.kind]
    if inference.state not in FINAL_STATES:
        raise ConflictError(f"The {noun} is {inference.state}. Ask again once it has succeeded.")
    if inference.state != "succeeded":
        raise ConflictError(f"The {noun} ended as {inference.state}: {inference.state_reason}")
    return inference


def classes(tx: Tx, inference: Row) -> list[str]:
    """The model's."""
    return datasets.classes(tx, inference.run_dataset_id)


def is_segmenter(tx: Tx, inference: Row) -> bool:
    return datasets.kind(tx, inference.run_dataset_id) == "volumes"


def begin(tx: Tx, inference: Row) -> TrainedModel:
    started_at = inference.started_at or tx.now
    tx.update(inferences, inference.id, state="running", state_reason=None, started_at=started_at)
    run = tx.get(runs, inference.run_id)
    facts = tx.get(dataset_table, run.dataset_id).facts
    checkpoint = checkpoints.find(tx, run, inference.checkpoint_uid)
    return TrainedModel(
        run_name=run.name,
        spec=run.spec,
        classes=facts["classes"],
        max_side=facts["max_side"],
        volumes=facts["volumes"],
        state=blobs.reference(tx, checkpoint.state_blob_id),
    )


def advance(tx: Tx, job: Row, fraction: float) -> None:
    tx.update(inferences, job.inference_id, progress=fraction)


def settle(tx: Tx, job: Row, state: Settled, reason: str | None) -> None:
    ended_at = tx.now if state in FINAL_STATES else None
    tx.update(inferences, job.inference_id, state=state, state_reason=reason, ended_at=ended_at)
    if state == "succeeded":
        advance(tx, job, 1.0)
