"""The cases of a run's epoch or of an evaluation: as a list, and slice by slice."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.blocks import Blocks
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.formats.volumes import decode_mask
from towerwatch.wire.base import Page
from towerwatch.wire.cases import PLANES, ScoredCase
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import file_of, read_whole
from towerwatch_server.cases import slices
from towerwatch_server.datasets import records
from towerwatch_server.db.database import Row
from towerwatch_server.db.paging import PageRequest, slice_page
from towerwatch_server.errors import NotFoundError
from towerwatch_server.http.downloads import Download, as_png
from towerwatch_server.insights.choice import Choice, worst_first


@dataclass(frozen=True)
class Scoring:
    """All that is needed of the database, so that the files are read outside its transaction."""

    dataset: Row
    classes: list[str]
    """The model's."""
    cases: Row
    masks: Row | str
    """Their blob, or why they are gone."""


def list_cases(
    backend: Backend, scoring: Scoring, choice: Choice, page: PageRequest
) -> Page[ScoredCase]:
    choice.require_fit_for_volumes()
    cases = ScoredCases.decode(read_whole(backend, scoring.cases))
    if choice.sort is None:
        rows = np.argsort(cases.indices)
    else:
        rows = worst_first(cases.losses if choice.sort == "loss" else -cases.macro_dice)
    window, cursor = slice_page(len(rows), page)
    return Page(items=[_item(cases, row, scoring.classes) for row in rows[window]], next=cursor)


def items_of(
    cases: ScoredCases, indices: Iterable[int], classes: Sequence[str]
) -> list[ScoredCase]:
    rows = {index: row for row, index in enumerate(cases.indices.tolist())}
    return [_item(cases, rows[index], classes) for index in indices]


def picture(backend: Backend, scoring: Scoring, index: int, view: slices.View) -> Download:
    cases = ScoredCases.decode(read_whole(backend, scoring.cases))
    if index not in (indices := cases.indices.tolist()):
        raise NotFoundError(f"Case {index} was not scored. /examples lists those that were.")
    row = indices.index(index)
    if view.position is None:
        view = replace(view, position=int(cases.worst_slices[row, view.axis]))
    record = records.locate(backend, scoring.dataset, index)
    predicted = _mask(backend, scoring, *cases.mask_range(row)) if view.needs_prediction else None
    numbers = _models_numbers(scoring.dataset.facts["classes"], scoring.classes)
    return as_png(slices.draw(record, view, predicted, numbers))


def _mask(backend: Backend, scoring: Scoring, start: int, end: int) -> Blocks:
    if isinstance(scoring.masks, str):
        raise NotFoundError(scoring.masks)
    return decode_mask(file_of(backend, scoring.masks).read(start, end))


def _models_numbers(names: Sequence[str], models: Sequence[str]) -> NDArray[np.uint8]:
    """Class 0 is the background, whatever it is called. No scored case has an unknown class."""
    numbers = {name: number for number, name in enumerate(models)}
    return np.array([0, *(numbers.get(name, 0) for name in names[1:])], np.uint8)


def _item(cases: ScoredCases, row: int, classes: Sequence[str]) -> ScoredCase:
    return ScoredCase(
        index=int(cases.indices[row]),
        source=cases.sources[row],
        loss=float(cases.losses[row]),
        dice=float(cases.macro_dice[row]),
        micro_dice=float(cases.micro_dice[row]),
        accuracy=float(cases.accuracies[row]),
        class_dice=_by_name(classes[1:], cases.class_dice[row]),
        region_dice=_by_name(cases.regions, cases.region_dice[row]),
        shape=cases.shapes[row].tolist(),
        worst_slices=dict(zip(PLANES, cases.worst_slices[row].tolist(), strict=True)),
    )


def _by_name(names: Sequence[str], scores: NDArray[np.float64]) -> dict[str, float | None]:
    pairs = zip(names, scores.tolist(), strict=True)
    return {name: None if math.isnan(score) else score for name, score in pairs}
