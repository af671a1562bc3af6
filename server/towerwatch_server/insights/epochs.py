"""Each epoch's figures and confusion matrix."""

import csv
import io
import zlib

import numpy as np
import sqlalchemy as sa

from towerwatch.wire.checkpoints import ClassScores, Confusion, Epoch
from towerwatch.wire.reports import Scores
from towerwatch_server.datasets import service as datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError, NotFoundError
from towerwatch_server.insights.tables import epochs


def record(tx: Tx, run: Row, step: int, epoch: int, scores: Scores) -> None:
    classes = len(datasets.classes(tx, run.dataset_id))
    if list(map(len, scores.confusion)) != [classes] * classes:
        raise InvalidError.field("entries", f"the confusion matrix is not {classes} by {classes}")
    matrix = zlib.compress(np.array(scores.confusion, "<i8").tobytes(), level=1)
    tx.insert(
        epochs, run_id=run.id, step=step, epoch=epoch, metrics=scores.metrics, confusion=matrix
    )


def inherit(tx: Tx, parent_id: int, fork_id: int, step: int) -> None:
    tx.copy(epochs, (epochs.c.run_id == parent_id) & (epochs.c.step <= step), run_id=fork_id)


def list_epochs(tx: Tx, run_id: int) -> list[Epoch]:
    query = sa.select(*epochs.c["epoch", "step", "metrics"]).filter_by(run_id=run_id)
    return [Epoch(**row._asdict()) for row in tx.all(query.order_by(epochs.c.step))]


def as_csv(rows: list[Epoch]) -> bytes:
    names = {name for row in rows for name in row.metrics} - {"train/learning_rate"}
    ordered = sorted(names, key=lambda name: (name.split("/")[0], not name.endswith("/loss"), name))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["epoch", "lr", *(name.replace("/", "_") for name in ordered), "step"])
    for row in rows:
        values = [row.metrics.get(name) for name in ("train/learning_rate", *ordered)]
        writer.writerow([row.epoch, *values, row.step])
    return text.getvalue().encode()


def confusion(tx: Tx, run: Row, epoch: int | None) -> Confusion:
    query = epochs.select().filter_by(run_id=run.id).order_by(epochs.c.step.desc()).limit(1)
    row = tx.first(query if epoch is None else query.filter_by(epoch=epoch))
    if row is None:
        latest = tx.first(query)
        known = f"Its latest is epoch {latest.epoch}" if latest else "No epoch has ended"
        raise NotFoundError(f"The run has no such confusion matrix. {known}.")
    classes = datasets.classes(tx, run.dataset_id)
    matrix = np.frombuffer(zlib.decompress(row.confusion), "<i8").reshape(len(classes), -1)
    counts = zip(matrix.diagonal(), matrix.sum(axis=0), matrix.sum(axis=1), strict=True)
    return Confusion(
        epoch=row.epoch,
        step=row.step,
        classes=classes,
        matrix=matrix.tolist(),
        per_class=[_scores(name, *map(int, n)) for name, n in zip(classes, counts, strict=True)],
    )


def _scores(name: str, correct: int, predicted: int, actual: int) -> ClassScores:
    return ClassScores(
        name=name,
        precision=correct / max(predicted, 1),
        recall=correct / max(actual, 1),
        f1=2 * correct / max(predicted + actual, 1),
        support=actual,
    )
