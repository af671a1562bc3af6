"""What a model made of each example of a split, as columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import read_arrays, write_arrays
from towerwatch.formats.texts import text_at

_KIND, _VERSION = "scored examples", 1


@dataclass(frozen=True)
class ScoredExamples:
    """It has the examples' names, so it outlives the data set. Classes are the model's."""

    indices: NDArray[np.int64]
    labels: NDArray[np.int32]
    predictions: NDArray[np.int32]
    probabilities: NDArray[np.float32]
    """Of the predicted class."""
    losses: NDArray[np.float32]
    source_ends: NDArray[np.int64]
    source_bytes: NDArray[np.uint8]

    @classmethod
    def decode(cls, data: bytes) -> Self:
        return cls(**read_arrays(data, _KIND, _VERSION)[0])

    def write(self, path: Path) -> None:
        write_arrays(path, _KIND, _VERSION, vars(self), header=None)

    def source(self, row: int) -> str:
        return text_at(self.source_ends, self.source_bytes, row)
