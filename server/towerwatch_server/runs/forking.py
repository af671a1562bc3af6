"""Start a new run from a checkpoint. It copies the history so far, so no read walks ancestry."""

from collections.abc import Sequence

from pydantic import ValidationError

from towerwatch.spec.changes import FIXED_IN_A_FORK, changed_spec, merged, value_at
from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.spec.timeline import Position, first_position, learning_rate
from towerwatch.wire.base import FieldError
from towerwatch.wire.findings import FROM_THE_START
from towerwatch.wire.runs import NewFork, NewRun
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, InvalidError
from towerwatch_server.examples import store as examples
from towerwatch_server.http.validation import field_errors
from towerwatch_server.insights import epochs, histograms, weight_stats
from towerwatch_server.logs import service as logs
from towerwatch_server.metrics import history
from towerwatch_server.runs import labels, submission
from towerwatch_server.runs.lookup import require_out_of_trash
from towerwatch_server.runs.tables import projects
from towerwatch_server.warm_starts import service as warm_starts

_NOT_FROM_A_CHECKPOINT = (
    "a fork keeps the weights and the optimiser's state, so this cannot change. "
    "Submit a new run with `init: {{run: {run}}}`"
)
_NOT_EVEN_FROM_THE_START = "a fork keeps this, even from the start. Submit a new run"


def create(tx: Tx, parent: Row, request: NewFork) -> str:
    """The caller holds the parent's lock."""
    if require_out_of_trash(parent).kind != "queued":
        raise ConflictError("A tracked run has no checkpoints to fork from.")
    afresh = request.checkpoint == FROM_THE_START
    checkpoint = None if afresh else checkpoints.find(tx, parent, request.checkpoint)
    checked = _check(tx, parent, checkpoint, request)
    start = (
        Position.model_validate(checkpoint.position) if checkpoint else first_position(checked.spec)
    )
    described = NewRun(
        spec=checked.spec,
        name=request.name or f"{parent.name[: tx.limits.name_length - 20]}-fork",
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
        step=start.step,
        epoch=checkpoint.epoch if checkpoint else None,
        parent_uid=parent.uid,
        parent_checkpoint=checkpoint.uid if checkpoint else FROM_THE_START,
        parent_position=start,
    )
    warm_starts.inherit(tx, parent.id, fork.id)
    if checkpoint is not None:
        _inherit_history(tx, parent, fork, start.step)
    logs.remark(tx, fork, f"Forked from {parent.name} ({parent.uid}) at step {start.step}.")
    return str(fork.uid)


def _inherit_history(tx: Tx, parent: Row, fork: Row, step: int) -> None:
    """Not the findings: their advice is about the parent's spec."""
    for store in (history, epochs, examples):
        store.inherit(tx, parent.id, fork.id, step)
    weight_stats.inherit_layout(tx, parent.id, fork.id)
    if fork.spec["watch"]["layers"] == parent.spec["watch"]["layers"]:
        weight_stats.inherit(tx, parent.id, fork.id, step)
        histograms.inherit(tx, parent.id, fork.id, step)
    checkpoints.inherit(tx, parent.id, fork, step)


def first_learning_rate(fork: Row) -> float:
    spec = ResolvedSpec.model_validate(fork.spec)
    return learning_rate(spec, Position.model_validate(fork.parent_position))


def _check(tx: Tx, parent: Row, checkpoint: Row | None, request: NewFork) -> submission.Checked:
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
    submitted = merged(parent.submitted_spec, changes)
    if checkpoint is None:
        _require_same(parent, spec, ("dataset", "preset", "init"), _NOT_EVEN_FROM_THE_START)
        return submission.check_against(tx, spec, dataset, submitted)

    _require_same(parent, spec, FIXED_IN_A_FORK, _NOT_FROM_A_CHECKPOINT.format(run=parent.uid))
    start = Position.model_validate(checkpoint.position)
    checked = submission.check_against(tx, spec, dataset, submitted, start)
    if checked.total_steps <= start.step:
        field = "epochs" if checked.spec.epochs else "max_steps"
        where = f"step {start.step}, in epoch {checkpoint.epoch}"
        raise InvalidError.field(
            f"spec.{field}", f"the checkpoint is already at {where}: raise this"
        )
    return checked


def _require_same(parent: Row, spec: RunSpec, fields: Sequence[str], message: str) -> None:
    wanted = spec.model_dump()
    if errors := [
        FieldError(field=f"spec.{field}", message=message)
        for field in fields
        if value_at(wanted, field) != value_at(parent.spec, field)
    ]:
        raise InvalidError(errors)
