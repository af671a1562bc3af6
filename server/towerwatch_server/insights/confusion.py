"""A confusion matrix as it is stored, and as people see it."""

import zlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from towerwatch.formats.confusion_cells import matrix_of
from towerwatch.formats.versions import ByteFormat
from towerwatch.wire.checkpoints import ClassScores, Confusion
from towerwatch.wire.reports import ConfusionCells
from towerwatch_server.errors import InvalidError

_FORMAT = ByteFormat("confusion matrix", 1)


def packed(matrix: ArrayLike) -> bytes:
    """Little-endian int64, row by row, deflated."""
    return _FORMAT.marked(zlib.compress(np.ascontiguousarray(matrix, "<i8").data, level=1))


def packed_cells(cells: ConfusionCells, classes: int) -> bytes:
    if cells.classes != classes:
        raise InvalidError.field("entries", f"the confusion matrix is not {classes} by {classes}")
    return packed(matrix_of(cells))


def unpacked(data: bytes, classes: int) -> NDArray[np.int64]:
    return np.frombuffer(zlib.decompress(_FORMAT.payload(data)), "<i8").reshape(classes, classes)


def view(data: bytes, classes: list[str], epoch: int, step: int) -> Confusion:
    matrix = unpacked(data, len(classes))
    counts = zip(matrix.diagonal(), matrix.sum(axis=0), matrix.sum(axis=1), strict=True)
    return Confusion(
        epoch=epoch,
        step=step,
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
