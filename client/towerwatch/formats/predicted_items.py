"""A few hundred consecutive items of a prediction, as columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import read_arrays, write_arrays

_KIND, _VERSION = "predicted items", 1


@dataclass(frozen=True)
class PredictedItems:
    """Each array has a row for every item. That of an item with an error means nothing."""

    sources: list[str]
    errors: list[str | None]
    labels: NDArray[np.int32]
    """The likeliest classes, in that order."""
    probabilities: NDArray[np.float32]
    embeddings: NDArray[np.float32]
    """Has no columns unless they were asked for."""

    @classmethod
    def decode(cls, data: bytes) -> Self:
        arrays, header = read_arrays(data, _KIND, _VERSION)
        return cls(header["sources"], header["errors"], **arrays)

    def write(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in ("labels", "probabilities", "embeddings")}
        write_arrays(
            path, _KIND, _VERSION, arrays, {"sources": self.sources, "errors": self.errors}
        )
