"""Find where a run's record of a split is stored, or say why it has none."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import sqlalchemy as sa

from towerwatch import __version__
from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.datasets import Split
from towerwatch.wire.examples import RecordedSplit
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError, NotFoundError
from towerwatch_server.examples.tables import example_tables
from towerwatch_server.insights.choice import Choice
from towerwatch_server.insights.tables import epochs

Kind = Literal["pictures", "crops", "cases"]
"""A classifier's examples, a segmenter's in training, and a segmenter's in validation."""

_NOT_WATCHED = (
    "This run has `watch.examples: false`, so it records no examples. Evaluate one of its "
    "checkpoints and read /evaluations/{id}/examples, or fork it with that set to true."
)


@dataclass(frozen=True)
class Recording:
    """All that is needed of the database, so that the files are read outside its transaction."""

    kind: Kind
    split: RecordedSplit
    classes: list[str]
    files: Sequence[Row]
    """Each epoch's blob, with its `epoch` and `step`, in order."""
    index: Row | None
    """The blob of the data set's index. Tables of cases do without."""
    watched: bool

    def require_fit(self, choice: Choice) -> None:
        if self.kind == "pictures":
            choice.require_fit_for_pictures()
        else:
            choice.require_fit_for_volumes()

    def require_any(self) -> Self:
        if self.files:
            return self
        if not self.watched:
            raise NotFoundError(_NOT_WATCHED)
        done = "ended" if self.split == "train" else "been validated"
        raise NotFoundError(
            f"The run has no record of its {self.split} examples. No epoch has {done}."
        )

    def until(self, epoch: int | None) -> Self:
        """Its last file is that epoch's. None is the latest."""
        known = [file.epoch for file in self.require_any().files]
        if epoch is None:
            return self
        if epoch > known[-1] and not self.watched:  # It is a fork, with its parent's epochs.
            raise NotFoundError(_NOT_WATCHED)
        if epoch not in known:
            raise NotFoundError(
                f"The run has no record of its {self.split} examples in epoch {epoch}. "
                f"Its first is epoch {known[0]}, and its latest is epoch {known[-1]}."
            )
        return replace(self, files=self.files[: known.index(epoch) + 1])

    def digest(self, *settings: object) -> str:
        """An ETag from what a download is made of, so that it is known before the download is."""
        files = [(file.epoch, file.sha256) for file in self.files]
        named = (self.split, self.classes, self.index and self.index.sha256)
        return hashlib.sha256(repr((__version__, named, files, settings)).encode()).hexdigest()


def dataset_of(tx: Tx, run: Row) -> Row:
    if run.kind != "queued":
        raise NotFoundError("A tracked run is trained elsewhere, so it has no examples here.")
    return tx.get(datasets, run.dataset_id)


def entry_of(examples: DatasetIndex, index: int) -> IndexRow:
    """Of an example that a run may meet."""
    if not 0 <= index < len(examples):
        raise NotFoundError(f"The run's data set has examples 0 to {len(examples) - 1}.")
    entry = examples.row(index)
    if entry.split == "test":
        raise NotFoundError(
            f"Example {index} is in the test split, which a run never meets. Evaluate a checkpoint."
        )
    return entry


def find(tx: Tx, run: Row, split: Split) -> Recording:
    facts = dataset_of(tx, run).facts
    if split == "test":
        message = "a run meets only train and validation. Evaluate a checkpoint on this split"
        raise InvalidError.field("split", message)
    if facts["kind"] == "volumes" and split == "validation":
        query = sa.select(blobs, *epochs.c["epoch", "step"]).join(epochs).filter_by(run_id=run.id)
        files = tx.all(query.order_by(epochs.c.step))
        return Recording("cases", split, facts["classes"], files, index=None, watched=True)
    files = tx.all(
        sa.select(blobs, *example_tables.c["epoch", "step", "index_blob_id"])
        .join(example_tables, example_tables.c.table_blob_id == blobs.c.id)
        .filter_by(run_id=run.id, split=split)
        .order_by(example_tables.c.epoch)
    )
    return Recording(
        "crops" if facts["kind"] == "volumes" else "pictures",
        split,
        facts["classes"],
        files,
        index=tx.get(blobs, files[0].index_blob_id) if files else None,
        watched=ResolvedSpec.model_validate(run.spec).watch.examples,
    )
