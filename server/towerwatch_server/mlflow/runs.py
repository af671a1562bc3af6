"""Create and change tracked runs as MLflow's clients ask."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from towerwatch.wire import runs as wire
from towerwatch.wire.base import MAX_NAME_LENGTH
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.schema import moment
from towerwatch_server.errors import ConflictError, InvalidError
from towerwatch_server.mlflow import experiments, lookup
from towerwatch_server.mlflow.labels import Labels
from towerwatch_server.mlflow.messages import NewRun, Pair, RunChange, as_dict
from towerwatch_server.runs import control, labels, submission, tracked
from towerwatch_server.runs.tables import params, runs, tags

PARAMS, TAGS = Labels(params.c.run_id), Labels(tags.c.run_id)

# These two tags are a run's own name and notes, and are not stored a second time.
NAME_TAG, NOTES_TAG = "mlflow.runName", "mlflow.note.content"

_ENDINGS = {"FINISHED": "succeeded", "FAILED": "failed", "KILLED": "cancelled"}


def create(tx: Tx, new: NewRun, silence_seconds: float) -> Row:
    project = experiments.lock_active(tx, new.experiment_id)
    sent = as_dict(new.tags)
    if new.run_name and sent.get(NAME_TAG) not in (None, "", new.run_name):
        raise InvalidError.field("run_name", f"the tag {NAME_TAG} gives another name")
    request = wire.NewRun(
        name=new.run_name or None,
        project=project.name,
        submitter=new.user_id or None,
        started_at=_moment(new.start_time),
        silence_seconds=silence_seconds,
    )
    run = lookup.find(tx, submission.submit(tx, request))
    set_tags(tx, run, sent)
    if project.artifact_uri is not None:
        tx.update(runs, run.id, artifact_uri=f"{project.artifact_uri}/{run.uid}/artifacts")
    return tx.get(runs, run.id)


def update(tx: Tx, change: RunChange, silence_seconds: float) -> Row:
    run = lookup.writing_to(tx, change.run_id)
    set_tags(tx, run, {NAME_TAG: change.run_name})
    if change.status == "SCHEDULED":
        raise InvalidError.field("status", "only a run in Towerwatch's queue can be SCHEDULED")
    if change.status == "RUNNING":
        tracked.reopen(tx, run)
        tx.update(runs, run.id, silence_seconds=silence_seconds)
    elif change.status is not None:
        _end(tx, run, _ENDINGS[change.status], change.end_time)
    elif change.end_time is not None:
        if run.state not in wire.FINAL_STATES:
            raise InvalidError.field("end_time", "send the status that the run ended with too")
        _end(tx, run, run.state, change.end_time)
    return tx.get(runs, run.id)


def log_params(tx: Tx, run: Row, sent: Iterable[Pair]) -> None:
    labels.set_params(tx, run.id, PARAMS.new_params(tx, run.id, sent))


def set_tags(tx: Tx, run: Row, sent: Mapping[str, str]) -> None:
    others: dict[str, str | None] = dict(sent)
    name, notes = others.pop(NAME_TAG, None), others.pop(NOTES_TAG, None)
    if name and len(name) > MAX_NAME_LENGTH:
        raise InvalidError.field(NAME_TAG, f"a name can have at most {MAX_NAME_LENGTH} characters")
    control.edit(tx, run, wire.RunChange(name=name or None, notes=notes, tags=others))


def delete_tag(tx: Tx, run: Row, key: str) -> None:
    if key == NAME_TAG:
        raise ConflictError(f"The tag {key} is the run's name, which it cannot be without.")
    if key == NOTES_TAG and run.notes:
        # An imported run has the tag as well.
        control.edit(tx, run, wire.RunChange(notes="", tags={NOTES_TAG: None}))
    else:
        TAGS.remove(tx, run.id, key)


def _end(tx: Tx, run: Row, state: str, end_time: int | None) -> None:
    if run.state in wire.FINAL_STATES and run.state != state:
        tracked.reopen(tx, run)
    ending = {"state": state, "ended_at": _moment(end_time) or moment(run.ended_at)}
    tracked.finish(tx, run.uid, wire.Finish.model_validate(ending))


def _moment(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else moment(milliseconds / 1000)
