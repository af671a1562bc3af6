"""Start a new run from a checkpoint. It copies the history so far, so no read walks ancestry."""

from pydantic import ValidationError

from towerwatch.spec.changes import FIXED_IN_A_FORK, changed_spec, merged, value_at
from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.spec.timeline import Position, learning_rate
from towerwatch.wire.base import FieldError
from towerwatch.wire.runs import NewFork, NewRun
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, InvalidError
from towerwatch_server.http.validation import field_errors
from towerwatch_server.insights import epochs, weight_stats
from towerwatch_server.logs import service as logs
from towerwatch_server.metrics import history
from towerwatch_server.runs import labels, submission
from towerwatch_server.runs.lookup import require_out_of_trash
from towerwatch_server.runs.tables import projects
from towerwatch_server.warm_starts import service as warm_starts


def create(tx: Tx, parent: Row, request: NewFork) -> str:
    """The caller holds the parent's lock."""
    if require_out_of_trash(parent).kind != "queued":
        raise ConflictError("A tracked run has no checkpoints to fork from.")
    checkpoint = checkpoints.find(tx, parent, request.checkpoint)
    checked = _check(tx, parent, checkpoint, request)
    step = checkpoint.step
    described = NewRun(
        spec=checked.spec,
        name=request.name or f"{parent.name[:480]}-fork",
        project=tx.get(projects, parent.project_id).name,
        group=parent.group_name,
        tags=labels.tags_of(tx, [parent.id])[parent.id],
        submitter=request.submitter or parent.submitter,
        priority=parent.priority if request.priority is None else request.priority,
        preemptible=parent.preemptible,
    )
    fork = submission.queue_run(
        tx,
        described,
        checked,
        step=step,
        epoch=checkpoint.epoch,
        parent_uid=parent.uid,
        parent_checkpoint=checkpoint.uid,
        parent_position=checkpoint.position,
    )
    for inherit in (history.inherit, epochs.inherit, weight_stats.inherit):
        inherit(tx, parent.id, fork.id, step)
    warm_starts.inherit(tx, parent.id, fork.id)
    checkpoints.inherit(tx, parent.id, fork, step)
    logs.remark(tx, fork, f"Forked from {parent.name} ({parent.uid}) at step {step}.")
    return str(fork.uid)


def first_learning_rate(fork: Row) -> float:
    spec = ResolvedSpec.model_validate(fork.spec)
    return learning_rate(spec, Position.model_validate(fork.parent_position))


def _check(tx: Tx, parent: Row, checkpoint: Row, request: NewFork) -> submission.Checked:
    start = Position.model_validate(checkpoint.position)
    dataset = tx.get(datasets, parent.dataset_id)
    changes = {
        key: value
        for key, value in request.spec.items()
        if (key, value) != ("dataset", dataset.name)
    }
    try:
        spec = RunSpec.model_validate(changed_spec(parent.spec, parent.submitted_spec, changes))
    except ValidationError as error:
        raise InvalidError(field_errors(error.errors(), RunSpec, prefix="spec.")) from None
    _require_same_model(parent, spec)

    submitted = merged(parent.submitted_spec, changes)
    checked = submission.check_against(tx, spec, dataset, submitted, start)
    if checked.total_steps <= start.step:
        field = "epochs" if checked.spec.epochs else "max_steps"
        where = f"step {start.step}, in epoch {checkpoint.epoch}"
        raise InvalidError.field(
            f"spec.{field}", f"the checkpoint is already at {where}: raise this"
        )
    return checked


def _require_same_model(parent: Row, spec: RunSpec) -> None:
    wanted = spec.model_dump()
    message = (
        "a fork keeps the weights and the optimiser's state, so this cannot change. "
        f"Submit a new run with `init: {{run: {parent.uid}}}`"
    )
    if errors := [
        FieldError(field=f"spec.{field}", message=message)
        for field in FIXED_IN_A_FORK
        if value_at(wanted, field) != value_at(parent.spec, field)
    ]:
        raise InvalidError(errors)
