"""Write examples as CSV, with one epoch's columns in memory at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from numpy.typing import NDArray

from towerwatch.formats.csv_cells import heading_cell, number_cell, text_cell
from towerwatch_server.backend import Backend
from towerwatch_server.examples import sheets
from towerwatch_server.examples.lookup import Recording
from towerwatch_server.examples.sheets import Sheet
from towerwatch_server.insights.choice import Choice

_ROWS_AT_ONCE = 4096


def stream(
    backend: Backend, recording: Recording, choice: Choice, *, every_epoch: bool
) -> Iterator[bytes]:
    """A class that does not exist is refused now, before a reply has begun."""
    if every_epoch:
        epochs = (sheets.read(backend, recording, file) for file in recording.files)
        first = next(epochs)
    else:
        first = sheets.last(backend, recording, choice)
    first.chosen(recording.classes, choice)
    names = ["epoch", "index", "source", *list(first.columns)[2:]]
    heading = ",".join(map(heading_cell, names))
    rows = (
        block
        for sheet in chain([first], epochs if every_epoch else ())
        for block in _blocks(sheet, recording.classes, choice)
    )
    return chain([f"{heading}\n".encode()], rows)


def _blocks(sheet: Sheet, classes: list[str], choice: Choice) -> Iterator[bytes]:
    ordered = sheet.ordered(sheet.chosen(classes, choice), choice)
    class_cells = list(map(text_cell, classes))
    for start in range(0, len(ordered), _ROWS_AT_ONCE):
        rows = ordered[start : start + _ROWS_AT_ONCE]
        cells = [_cells(name, column[rows], class_cells) for name, column in sheet.columns.items()]
        cells.insert(2, (text_cell(sheet.source(row)) for row in rows.tolist()))
        yield "".join(",".join(line) + "\n" for line in zip(*cells, strict=True)).encode()


def _cells(name: str, values: NDArray[Any], class_cells: Sequence[str]) -> Iterable[str]:
    if name in ("label", "prediction"):
        return map(class_cells.__getitem__, values.tolist())
    return map(number_cell, values) if values.dtype.kind == "f" else map(str, values.tolist())
