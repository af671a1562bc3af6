"""Each example's figures in the epoch under way, and its margins over the epochs before.

They are part of the state, so an epoch is reported once and whole, however often it was resumed.
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.example_table import Column, write_table
from towerwatch.spec.timeline import Position
from towerwatch.wire.reports import CONTRADICTED_MARGIN, EpochExamples, MarginCounts
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.tasks.task import Task

Columns = Mapping[Column, NDArray[Any]]

_WORST_NAMED = 20


class Ledger:
    def __init__(self, task: Task, context: JobContext) -> None:
        self._task = task
        self._context = context
        self._classes = len(task.classes)
        self._members = task.index.members("train")
        self._names = task.columns["train"]
        size = len(self._members)
        self._met = np.zeros(size, np.bool_)
        self._columns = {name: self._blank(name, size) for name in self._names}
        self._margins = {
            split: _Margins(len(task.index.members(split)))
            for split, names in task.columns.items()
            if "margin" in names
        }

    def enter(self, indices: NDArray[np.intp], figures: Columns) -> None:
        """A batch's. A row whose index is -1 is a copy."""
        if self._names:
            own = indices >= 0
            rows = np.searchsorted(self._members, indices[own])
            self._met[rows] = True
            for name, column in self._columns.items():
                column[rows] = figures[name][own]

    def close_epoch(self, at: Position) -> None:
        if self._met.any():
            self._report("train", at, self._met, self._columns)
            for column in (self._met, *self._columns.values()):
                column.fill(0)

    def enter_validation(self, at: Position, figures: Columns) -> None:
        if figures:
            columns = {name: rows.astype(self._dtype(name)) for name, rows in figures.items()}
            self._report("validation", at, np.ones(len(columns["loss"]), np.bool_), columns)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """A copy, without the rows that the epoch has yet to meet."""
        found = {f"epoch/{name}": column[self._met] for name, column in self._columns.items()}
        if found:
            found["epoch/met"] = np.packbits(self._met)
        for split, margins in self._margins.items():
            found |= {f"{split}/{name}": array.copy() for name, array in vars(margins).items()}
        return found

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """A fork may record more than its parent did. What was not saved starts blank."""
        for split, margins in self._margins.items():
            for name, array in vars(margins).items():
                array[:] = arrays.get(f"{split}/{name}", 0)
        if self._names and all(f"epoch/{name}" in arrays for name in self._names):
            self._met[:] = np.unpackbits(arrays["epoch/met"], count=len(self._met))
            for name, column in self._columns.items():
                column[self._met] = arrays[f"epoch/{name}"]

    def _dtype(self, name: Column) -> np.dtype[Any]:
        return np.min_scalar_type(self._classes - 1) if name == "prediction" else np.dtype("f4")

    def _blank(self, name: Column, size: int) -> NDArray[Any]:
        return np.zeros(
            (size, self._classes) if name == "probabilities" else size, self._dtype(name)
        )

    def _report(
        self,
        split: Literal["train", "validation"],
        at: Position,
        met: NDArray[np.bool_],
        columns: Columns,
    ) -> None:
        class_losses, counts = None, None
        if margins := self._margins.get(split):
            members = self._task.index.members(split)
            labels = self._task.index.labels[members]
            margins.add(met, columns["margin"])
            columns = {**columns, "mean_margin": margins.means()}
            class_losses = _class_means(labels[met], columns["loss"][met], self._classes)
            if split == "train":
                counts = margins.counted(members, labels, self._classes)
        file = self._context.scratch / "examples"
        write_table(file, met, columns)
        self._context.send(
            EpochExamples(
                split=split,
                step=at.step,
                epoch=at.epoch,
                table=self._context.attach(file),
                class_losses=class_losses,
                margins=counts,
            )
        )


class _Margins:
    """The area under the margin, after Pleiss et al. (2020): a wrong label's stays below zero."""

    def __init__(self, size: int) -> None:
        self.margin_sums = np.zeros(size, np.float32)
        self.epochs = np.zeros(size, np.uint32)

    def add(self, met: NDArray[np.bool_], margins: NDArray[np.float32]) -> None:
        counted = met & np.isfinite(margins)  # One spoiled epoch must not spoil every later mean.
        self.margin_sums[counted] += margins[counted]
        self.epochs[counted] += 1

    def means(self) -> NDArray[np.float32]:
        """NaN for an example that has yet to have a finite margin."""
        means = np.full(len(self.epochs), np.nan, np.float32)
        return np.divide(self.margin_sums, self.epochs, out=means, where=self.epochs > 0)

    def counted(
        self, members: NDArray[np.intp], labels: NDArray[np.int32], classes: int
    ) -> MarginCounts:
        means = self.means()

        def count(chosen: NDArray[np.bool_]) -> list[int]:
            return list(np.bincount(labels[chosen], minlength=classes).tolist())

        return MarginCounts(
            epochs=int(self.epochs.max()),
            agreed=count(means > 0),
            doubted=count((means <= 0) & (means >= CONTRADICTED_MARGIN)),
            contradicted=count(means < CONTRADICTED_MARGIN),
            worst=members[np.argsort(means, kind="stable")[:_WORST_NAMED]].tolist(),
        )


def _class_means(
    labels: NDArray[np.int32], losses: NDArray[np.float32], classes: int
) -> list[float | None]:
    sums, counts = (np.bincount(labels, weights, classes).tolist() for weights in (losses, None))
    return [total / count if count else None for total, count in zip(sums, counts, strict=True)]
