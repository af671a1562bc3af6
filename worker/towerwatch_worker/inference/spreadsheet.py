"""A prediction's items as CSV, in which no file's or class's name can become a formula."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from towerwatch.formats.csv_cells import number_cell, text_cell
from towerwatch.formats.predicted_items import PredictedItems
from towerwatch.wire.predictions import PredictionItem
from towerwatch.wire.volumes import Structure

_OF_STRUCTURES = (
    *("index", "source", "error", "structure", "value", "voxels", "volume_ml", "axis", "slice"),
    *("area_mm2", "center_x", "center_y", "center_z", "width_mm", "height_mm", "angle"),
)


def write_rows(file: Path, items: PredictedItems, classes: Sequence[str], *, heading: bool) -> None:
    rows = (
        [
            text_cell(source),
            *(["", *_results(items, row, classes)] if error is None else [text_cell(error)]),
        ]
        for row, (source, error) in enumerate(zip(items.sources, items.errors, strict=True))
    )
    _write(file, list(_columns(items)), rows, heading=heading)


def write_structures(file: Path, item: PredictionItem) -> None:
    """A row for each structure, or one for the error."""
    results = [["", *_measures(one)] for one in item.structures] or [[text_cell(item.error or "")]]
    rows = ([str(item.index), text_cell(item.source), *cells] for cells in results)
    _write(file, _OF_STRUCTURES, rows, heading=item.index == 0)


def _write(file: Path, columns: Sequence[str], rows: Iterable[list[str]], *, heading: bool) -> None:
    with file.open("w", encoding="utf-8", newline="") as out:
        if heading:
            out.write(",".join(columns) + "\n")
        for cells in rows:
            out.write(",".join(cells + [""] * (len(columns) - len(cells))) + "\n")


def _measures(structure: Structure) -> Iterator[str]:
    yield from (text_cell(structure.name), str(structure.value), str(structure.voxels))
    yield number_cell(np.float32(structure.volume_ml))
    if section := structure.section:
        yield from (str(section.axis), str(section.slice))
        box = section.rectangle
        figures = (section.area_mm2, *box.center, box.width, box.height, box.angle)
        yield from map(number_cell, np.array(figures, np.float32))


def _columns(items: PredictedItems) -> Iterator[str]:
    yield from ("source", "error", "prediction", "probability")
    for rank in range(2, items.labels.shape[1] + 1):
        yield from (f"prediction_{rank}", f"probability_{rank}")
    yield from (f"embedding_{n}" for n in range(items.embeddings.shape[1]))


def _results(items: PredictedItems, row: int, classes: Sequence[str]) -> Iterator[str]:
    for label, probability in zip(items.labels[row], items.probabilities[row], strict=True):
        yield from (text_cell(classes[label]), number_cell(probability))
    yield from map(number_cell, items.embeddings[row])
