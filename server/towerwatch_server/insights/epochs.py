"""Each epoch's figures and confusion matrix."""

import re

import sqlalchemy as sa

from towerwatch.formats.csv_cells import heading_cell
from towerwatch.wire.checkpoints import Confusion, Epoch
from towerwatch.wire.reports import Scores
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets import service as datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import NotFoundError
from towerwatch_server.insights import confusion as matrices
from towerwatch_server.insights.tables import epochs

_SEGMENTERS_FIRST = tuple(
    f"{split}/{name}" for split in ("train", "val") for name in ("loss", "macro_dice", "micro_dice")
)


def record(
    tx: Tx, run: Row, step: int, epoch: int, scores: Scores, cases_blob_id: int | None
) -> None:
    matrix = matrices.packed_cells(scores.confusion, len(datasets.classes(tx, run.dataset_id)))
    tx.insert(
        epochs,
        run_id=run.id,
        step=step,
        epoch=epoch,
        metrics=scores.metrics,
        confusion=matrix,
        cases_blob_id=cases_blob_id,
    )


def inherit(tx: Tx, parent_id: int, fork_id: int, step: int) -> None:
    tx.copy(epochs, (epochs.c.run_id == parent_id) & (epochs.c.step <= step), run_id=fork_id)


def stored_bytes(tx: Tx, run_id: int) -> int:
    used = sa.select(epochs.c.cases_blob_id).filter_by(run_id=run_id)
    return tx.total(blobs.c.size, blobs.c.id.in_(used))


def list_epochs(tx: Tx, run_id: int) -> list[Epoch]:
    query = sa.select(*epochs.c["epoch", "step", "metrics"]).filter_by(run_id=run_id)
    return [Epoch(**row._asdict()) for row in tx.all(query.order_by(epochs.c.step))]


def as_csv(tx: Tx, run: Row) -> bytes:
    rows = list_epochs(tx, run.id)
    segmenter = run.kind == "queued" and datasets.kind(tx, run.dataset_id) == "volumes"
    first = _SEGMENTERS_FIRST if segmenter else ()
    rest = {name for row in rows for name in row.metrics} - {"train/learning_rate", *first}
    ordered = [*first, *sorted(rest, key=_place)]
    lines = [["epoch", "lr", *map(heading_cell, map(_heading, ordered)), "step"]]
    for row in rows:
        values = [row.metrics.get(name) for name in ("train/learning_rate", *ordered)]
        lines.append(["" if cell is None else str(cell) for cell in (row.epoch, *values, row.step)])
    return "".join(",".join(line) + "\n" for line in lines).encode()


def find(tx: Tx, run_id: int, epoch: int | None, wanted: str) -> Row:
    """By default the latest. `wanted` is what the caller was asked for."""
    query = epochs.select().filter_by(run_id=run_id).order_by(epochs.c.step.desc()).limit(1)
    row = tx.first(query if epoch is None else query.filter_by(epoch=epoch))
    if row is None:
        latest = tx.first(query)
        known = f"Its latest is epoch {latest.epoch}" if latest else "No epoch has been validated"
        raise NotFoundError(f"The run has no such {wanted}. {known}.")
    return row


def confusion(tx: Tx, run: Row, epoch: int | None) -> Confusion:
    row = find(tx, run.id, epoch, "confusion matrix")
    classes = row.classes or datasets.classes(tx, run.dataset_id)
    return matrices.view(row.confusion, classes, row.epoch, row.step)


def _heading(name: str) -> str:
    """A class's name follows the second slash. It stays distinct from others, and on one line."""
    escaped = re.sub(r"[\\\x00-\x1f]", lambda found: repr(found[0])[1:-1], name)
    return escaped.replace("/", "_", 2)


def _place(name: str) -> tuple[str, bool, str]:
    split, _, figure = name.partition("/")
    return split, figure != "loss", figure
