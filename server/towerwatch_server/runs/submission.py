"""Check a spec against its data set, and create runs."""

import uuid
from dataclasses import dataclass, replace
from typing import Any

from towerwatch.spec.drafts import SpecError
from towerwatch.spec.resolve import resolve
from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.spec.timeline import Position, first_position, last_step
from towerwatch.wire.base import MAX_STEP, FieldError
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.runs import NewRun
from towerwatch_server.datasets import service as datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, InvalidError, NotFoundError
from towerwatch_server.names import require_short
from towerwatch_server.queue import jobs, snapshot
from towerwatch_server.runs import labels, states
from towerwatch_server.runs.lookup import lock_run
from towerwatch_server.runs.tables import runs
from towerwatch_server.warm_starts import service as warm_starts


@dataclass(frozen=True)
class Checked:
    dataset: Row
    submitted: dict[str, Any]
    spec: ResolvedSpec
    total_steps: int
    source: warm_starts.Source | None = None


def check(tx: Tx, spec: RunSpec) -> Checked:
    try:
        dataset = datasets.find(tx, spec.dataset)
    except NotFoundError as error:
        raise InvalidError.field("spec.dataset", str(error)) from None
    facts = DatasetFacts.model_validate(datasets.require_ready(tx, dataset).facts)
    spec, source = warm_starts.locate(tx, spec, facts)
    checked = check_against(tx, spec, dataset, spec.model_dump(exclude_unset=True))
    return replace(checked, source=source)


def check_against(
    tx: Tx, spec: RunSpec, dataset: Row, submitted: dict[str, Any], start: Position | None = None
) -> Checked:
    facts = DatasetFacts.model_validate(datasets.require_ready(tx, dataset).facts)
    if len(facts.classes) > tx.limits.classes:
        message = f"it has {len(facts.classes):,} classes. {tx.limits.stated('classes')}"
        raise InvalidError.field("spec.dataset", message)
    gpus = any(machine.gpus for machine in snapshot.machines(tx))
    pinned = spec.model_copy(update={"dataset": datasets.address(dataset)})
    try:
        resolved = resolve(pinned, facts, gpus_registered=gpus, start=start)
    except SpecError as error:
        errors = [FieldError(field=f"spec.{e.field}", message=e.message) for e in error.errors]
        raise InvalidError(errors) from None
    total_steps = last_step(resolved, facts.splits["train"], start)
    if total_steps > MAX_STEP:
        raise InvalidError.field("spec.epochs", f"a run can have at most {MAX_STEP} steps")
    return Checked(dataset, submitted, resolved, total_steps)


def submit(tx: Tx, request: NewRun) -> str:
    if request.spec is not None:
        checked = check(tx, request.spec)
        return str(queue_run(tx, request, checked, step=first_position(checked.spec).step).uid)
    run = _insert(
        tx,
        request,
        "run",
        kind="tracked",
        state="running",
        started_at=request.started_at.timestamp() if request.started_at else tx.now,
        heard_at=tx.now,
        silence_seconds=request.silence_seconds,
    )
    labels.set_params(tx, run.id, request.params or {})
    return str(run.uid)


def queue_run(tx: Tx, request: NewRun, checked: Checked, **columns: Any) -> Row:
    """`request` gives the name, tags and the like; the spec is the checked one."""
    spec = checked.spec
    datasets.hold_ready(tx, checked.dataset.id)
    run = _insert(
        tx,
        request,
        checked.dataset.name,
        kind="queued",
        state="queued",
        dataset_id=checked.dataset.id,
        spec=spec,
        submitted_spec=checked.submitted,
        total_steps=checked.total_steps,
        **columns,
    )
    labels.set_params(tx, run.id, spec.model_dump(exclude_none=True))
    if checked.source is not None:
        warm_starts.keep(tx, run.id, checked.source)
    jobs.enqueue(
        tx,
        "train",
        run_id=run.id,
        device=spec.device,
        towers=spec.towers,
        machines=spec.machines,
        model=spec.model,
    )
    return run


def _insert(tx: Tx, request: NewRun, stem: str, **columns: Any) -> Row:
    uid = request.id or uuid.uuid4().hex
    require_short(tx, "name", request.name)
    require_short(tx, "group", request.group)
    is_new = tx.insert_new(
        runs,
        uid=uid,
        name=request.name or f"{stem[: tx.limits.name_length - 7]}-{uid[:6]}",
        project_id=labels.project_id(tx, request.project),
        group_name=request.group,
        notes=request.notes,
        submitter=request.submitter,
        priority=request.priority,
        preemptible=request.preemptible,
        # Lists are in this order, and a run brought from elsewhere belongs where it began.
        created_at=columns.get("started_at", tx.now),
        **columns,
    )
    if not is_new:
        raise ConflictError(f"There is already a run with the id {uid}.")
    run = lock_run(tx, uid)
    labels.set_tags(tx, run.id, request.tags)
    states.explain(tx, run, None)
    return run
