"""Find what `a` or `b` names: an epoch of a run, or an evaluation."""

from dataclasses import dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from towerwatch.wire.comparisons import ComparedSide, Declined, Obstacle
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets.service import address
from towerwatch_server.datasets.service import classes as classes_of
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.prefixes import find_by_prefix
from towerwatch_server.errors import InvalidError, NotFoundError
from towerwatch_server.evaluations import service as evaluations
from towerwatch_server.examples.tables import example_tables
from towerwatch_server.inferences.tables import inferences
from towerwatch_server.insights import epochs
from towerwatch_server.insights.tables import epochs as epoch_table
from towerwatch_server.runs import labels
from towerwatch_server.runs.lookup import find_run
from towerwatch_server.runs.tables import runs


@dataclass(frozen=True)
class Scoring:
    """All that is needed of the database, so that the files are read outside its transaction."""

    dataset: Row
    classes: list[str]
    """The model's."""
    file: Row
    """The blob with each example's figures."""
    index: Row | None
    """The blob of the data set's index, unless it went with the data set."""

    @property
    def has_cases(self) -> bool:
        return bool(self.dataset.facts["kind"] == "volumes")


@dataclass(frozen=True)
class Side:
    view: ComparedSide
    settings: dict[str, Any]
    """The spec by dotted path, or a tracked run's params."""
    scoring: Scoring | Declined
    warnings: list[str] = field(default_factory=list)


def find(tx: Tx, letter: str, ref: str, epoch: int | None) -> Side:
    """`letter` is A or B."""
    either = sa.union_all(
        sa.select(runs.c.uid, runs.c.kind).where(~runs.c.purging),
        sa.select(inferences.c.uid, inferences.c.kind).filter_by(kind="evaluate"),
    ).subquery()
    nouns = "run or evaluation", "runs or evaluations"
    try:
        found = find_by_prefix(tx, sa.select(either), either.c.uid, ref, *nouns)
        if found.kind != "evaluate":
            return _of_run(tx, letter, find_run(tx, found.uid), epoch)
    except NotFoundError as error:
        raise NotFoundError(f"{letter}: {error}") from None
    if epoch is not None:
        message = f"{letter} is an evaluation, which is of one checkpoint. Leave this out"
        raise InvalidError.field(f"epoch_{letter.lower()}", message)
    return _of_evaluation(tx, letter, evaluations.find(tx, found.uid))


def _of_run(tx: Tx, letter: str, run: Row, epoch: int | None) -> Side:
    view = ComparedSide(kind="run", id=run.uid, run=run.uid, name=run.name)
    settings = labels.params_of(tx, [run.id])[run.id]

    def unscored(reason: Obstacle, why: str) -> Side:
        return Side(view, settings, Declined(reason=reason, message=f"{letter} {why}."))

    row = _epoch(tx, run, epoch)
    if run.kind != "queued":
        return unscored("tracked", "is a tracked run, whose examples are not recorded here")
    dataset = tx.get(datasets, run.dataset_id)
    view = view.model_copy(update={"dataset": address(dataset), "split": "validation"})
    if row is None:
        return unscored("not_scored", f"has no validated epoch (its state is {run.state})")
    metrics = {name[4:]: value for name, value in row.metrics.items() if name.startswith("val/")}
    view = ComparedSide(**dict(view) | {"epoch": row.epoch, "step": row.step, "metrics": metrics})
    table = sa.select(example_tables.c.table_blob_id).filter_by(run_id=run.id, split="validation")
    file_id = row.cases_blob_id or tx.scalar(table.filter_by(step=row.step))
    if file_id is None:
        return unscored(
            "not_recorded",
            f"did not record its examples in epoch {row.epoch} (see `watch.examples`), so "
            "evaluate its checkpoint on the validation split and compare that evaluation",
        )
    classes, index = dataset.facts["classes"], _index(tx, dataset)
    side = Side(view, settings, Scoring(dataset, classes, tx.get(blobs, file_id), index))
    if epoch is None and run.best is None:
        return replace(side, warnings=[f"{letter} has no best epoch, so its latest is compared."])
    if epoch is None and run.state not in FINAL_STATES:
        return replace(side, warnings=[f"{letter} has not ended, so its best epoch may change."])
    return side


def _epoch(tx: Tx, run: Row, epoch: int | None) -> Row | None:
    if epoch is not None:
        return epochs.find(tx, run.id, epoch, "epoch")
    query = epoch_table.select().filter_by(run_id=run.id)
    if run.best is not None:
        query = query.filter_by(step=run.best["step"])
    return tx.first(query.order_by(epoch_table.c.step.desc()).limit(1))


def _of_evaluation(tx: Tx, letter: str, row: Row) -> Side:
    run, shown = tx.get(runs, row.run_id), evaluations.view(tx, row.uid)
    copied = {name: getattr(shown, name) for name in ("id", "dataset", "split", "epoch", "step")}
    view = ComparedSide(
        kind="evaluation", run=run.uid, name=run.name, metrics=shown.metrics, **copied
    )
    settings = labels.params_of(tx, [run.id])[run.id] | {"validation.tta": row.tta}
    if row.state != "succeeded":
        message = f"{letter} is an evaluation that has not succeeded (its state is {row.state})."
        return Side(view, settings, Declined(reason="not_scored", message=message))
    warnings = [f"{letter}: {warning}" for warning in shown.warnings]
    if row.split == "train" and row.dataset_id == run.dataset_id:
        warnings.append(f"{letter} was scored on the examples that it was trained on.")
    dataset, classes = tx.get(datasets, row.dataset_id), classes_of(tx, run.dataset_id)
    file, index = tx.get(blobs, row.examples_blob_id), _index(tx, dataset)
    return Side(view, settings, Scoring(dataset, classes, file, index), warnings)


def _index(tx: Tx, dataset: Row) -> Row | None:
    """A deleted data set's lives on while any run has a record of its examples."""
    held = sa.select(example_tables.c.index_blob_id).join(runs).filter_by(dataset_id=dataset.id)
    blob_id = dataset.index_blob_id or tx.scalar(held.limit(1))
    return None if blob_id is None else tx.get(blobs, blob_id)
