"""A confusion matrix as a worker reports it. Of thousands of classes, nearly every cell is 0."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from towerwatch.wire.reports import ConfusionCells


def cells_of(matrix: ArrayLike) -> ConfusionCells:
    square = np.asarray(matrix)
    places = np.flatnonzero(square)
    counts = square.ravel()[places]
    return ConfusionCells(classes=len(square), places=places.tolist(), counts=counts.tolist())


def matrix_of(cells: ConfusionCells) -> NDArray[np.int64]:
    matrix = np.zeros((cells.classes, cells.classes), np.int64)
    matrix.put(cells.places, cells.counts)
    return matrix
