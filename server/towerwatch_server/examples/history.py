"""Follow one example over the epochs. Of each table of examples, only its own row is read."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.wire.cases import ScoredCase
from towerwatch.wire.examples import (
    MOST_CLASSES_IN_A_HISTORY,
    CaseEpoch,
    CaseHistory,
    ExampleEpoch,
    ExampleHistory,
)
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import read_whole
from towerwatch_server.blobs.round_trips import side_by_side
from towerwatch_server.cases import scores
from towerwatch_server.datasets import records
from towerwatch_server.db.database import Row
from towerwatch_server.examples import lookup, sheets
from towerwatch_server.examples.lookup import Recording
from towerwatch_server.runs.lookup import find_run


def of_example(backend: Backend, ref: str, index: int) -> ExampleHistory | CaseHistory:
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        train, validation = lookup.find(tx, run, "train"), lookup.find(tx, run, "validation")
    if validation.kind == "cases" and (case := _validation_case(backend, validation, index)):
        return case
    blob = train.index or validation.index or train.require_any().index
    assert blob is not None
    entry = lookup.entry_of(records.stored_index(backend, blob), index)
    recording = (train if entry.split == "train" else validation).require_any()
    row = int(np.searchsorted(records.members_of(backend, blob, entry.split).indices, index))
    each = side_by_side(backend.store, partial(_figures, backend, recording, row), recording.files)
    found = [figures for figures in each if figures]
    if recording.kind == "crops":
        crops = [CaseEpoch(**figures, class_dice=None, region_dice=None) for figures in found]
        return CaseHistory(index=index, source=entry.source, split=entry.split, epochs=crops)

    classes = recording.classes
    kept = [figures["probabilities"] for figures in found if "probabilities" in figures]
    shown = _likeliest(kept, entry.label)
    return ExampleHistory(
        index=index,
        source=entry.source,
        split=entry.split,
        label=classes[entry.label],
        classes=[classes[number] for number in shown],
        epochs=[_epoch(figures, classes, shown) for figures in found],
    )


def _figures(backend: Backend, recording: Recording, row: int, file: Row) -> dict[str, Any] | None:
    table, one = sheets.open_table(backend, file), slice(row, row + 1)
    if not table.met(one)[0]:
        return None
    figures: dict[str, Any] = {"epoch": file.epoch, "step": file.step}
    for name in sheets.FIGURES[recording.kind]:
        figures[name] = table.column(name, one).item()
    if "probabilities" in table:
        figures["probabilities"] = table.column("probabilities", one)[0]
    return figures


def _likeliest(probabilities: Sequence[NDArray[np.float32]], label: int) -> list[int]:
    if not probabilities:
        return []
    peaks = np.nan_to_num(probabilities).max(axis=0)
    peaks[label] = np.inf
    return sorted(np.argsort(-peaks, kind="stable")[:MOST_CLASSES_IN_A_HISTORY].tolist())


def _epoch(figures: Mapping[str, Any], classes: Sequence[str], shown: list[int]) -> ExampleEpoch:
    kept = figures["probabilities"][shown].tolist() if "probabilities" in figures else None
    named = {"prediction": classes[figures["prediction"]], "probabilities": kept}
    return ExampleEpoch.model_validate({**figures, **named})


def _validation_case(backend: Backend, recording: Recording, index: int) -> CaseHistory | None:
    """These tables are read whole: most of one is its header, which any read would need."""

    def scored(file: Row) -> ScoredCase | None:
        cases = ScoredCases.decode(read_whole(backend, file))
        if index not in cases.indices.tolist():
            return None
        return scores.items_of(cases, [index], recording.classes)[0]

    # Every epoch scores the same cases, so the first tells whether this is one of them.
    if not recording.files or (first := scored(recording.files[0])) is None:
        return None
    each = [first, *side_by_side(backend.store, scored, recording.files[1:])]
    found = [
        CaseEpoch(epoch=file.epoch, step=file.step, **dict(case))
        for file, case in zip(recording.files, each, strict=True)
        if case
    ]
    return CaseHistory(index=index, source=first.source, split="validation", epochs=found)
