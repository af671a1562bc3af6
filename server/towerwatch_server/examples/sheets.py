"""An epoch's figures beside the examples' names and labels, and the rows that a request chooses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.example_table import Column, ExampleTable
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import file_of, read_whole
from towerwatch_server.blobs.round_trips import keeping_head
from towerwatch_server.datasets import records
from towerwatch_server.db.database import Row
from towerwatch_server.examples.lookup import Kind, Recording
from towerwatch_server.insights.choice import Choice, worst_first

FIGURES: Mapping[Kind, tuple[Column, ...]] = {
    "pictures": ("prediction", "probability", "loss", "margin", "mean_margin"),
    "crops": ("loss", "dice"),
}


@dataclass(frozen=True)
class Sheet:
    """A row for each example of the split, in the data set's order."""

    met: NDArray[np.bool_]
    columns: Mapping[str, NDArray[Any]]
    """`epoch` and `index`, a picture's `label`, and the figures."""
    source: Callable[[int], str]
    """Of a row."""

    def chosen(self, classes: list[str], choice: Choice) -> NDArray[np.intp]:
        wanted = self.met
        if "label" in self.columns:
            labels, predictions = self.columns["label"], self.columns["prediction"]
            wanted = wanted & choice.matches(classes, labels, predictions)
        return np.flatnonzero(wanted)

    def ordered(
        self, rows: NDArray[np.intp], choice: Choice, window: slice = slice(None)
    ) -> NDArray[np.intp]:
        if choice.sort is None:
            return rows[window]
        if choice.sort == "suspicion":
            # With no finite margin yet, nothing speaks against the label.
            badness = -np.nan_to_num(self.columns["mean_margin"][rows], nan=np.inf)
        else:
            values = self.columns[choice.sort][rows]
            badness = values if choice.sort == "loss" else -values
        return rows[worst_first(badness, window)]


def open_table(backend: Backend, file: Row) -> ExampleTable:
    return ExampleTable(keeping_head(file_of(backend, file).read))


def read(backend: Backend, recording: Recording, file: Row) -> Sheet:
    if recording.index is None:
        return _of_cases(ScoredCases.decode(read_whole(backend, file)), recording.classes, file)
    members = records.members_of(backend, recording.index, recording.split)
    table = open_table(backend, file)
    columns = {"epoch": _repeated(file.epoch, len(table)), "index": members.indices}
    if recording.kind == "pictures":
        columns["label"] = members.labels
    columns.update((name, table.column(name)) for name in FIGURES[recording.kind])
    return Sheet(table.met(), columns, members.source)


def last(backend: Backend, recording: Recording, choice: Choice) -> Sheet:
    """Suspicion rests on every epoch so far, so it also ranks what the last one did not meet."""
    sheet = read(backend, recording, recording.files[-1])
    if choice.sort != "suspicion":
        return sheet
    judged = ~np.isnan(sheet.columns["mean_margin"])
    for file in reversed(recording.files[:-1]):
        if not np.any(missing := judged & ~sheet.met):
            break
        earlier = read(backend, recording, file)
        found = missing & earlier.met
        filled = {
            name: np.where(found, earlier.columns[name], sheet.columns[name])
            for name in ("epoch", *FIGURES["pictures"])
        }
        sheet = replace(sheet, met=sheet.met | found, columns={**sheet.columns, **filled})
    return sheet


def _of_cases(cases: ScoredCases, classes: list[str], file: Row) -> Sheet:
    order = np.argsort(cases.indices)
    columns = {
        "epoch": _repeated(file.epoch, len(order)),
        "index": cases.indices,
        "loss": cases.losses,
        "dice": cases.macro_dice,
        "micro_dice": cases.micro_dice,
        "accuracy": cases.accuracies,
    }
    for prefix, names, scores in (
        ("class_dice", classes[1:], cases.class_dice),
        ("region_dice", cases.regions, cases.region_dice),
    ):
        columns.update(zip((f"{prefix}/{name}" for name in names), scores.T, strict=True))
    in_order = {name: column[order] for name, column in columns.items()}
    return Sheet(np.ones(len(order), bool), in_order, lambda row: cases.sources[order[row]])


def _repeated(epoch: int, count: int) -> NDArray[Any]:
    return np.broadcast_to(np.int32(epoch), count)
