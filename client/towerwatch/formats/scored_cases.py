"""What a segmenter made of each case of a split, as columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import read_arrays, write_arrays

_KIND, _VERSION = "scored cases", 1


@dataclass(frozen=True)
class ScoredCases:
    """It has the cases' names, so it outlives the data set. Classes are the model's.

    The predicted masks are a file of their own: each as `encode_mask` gives it, end to end.
    """

    sources: list[str]
    regions: list[str]
    indices: NDArray[np.int64]
    losses: NDArray[np.float64]
    accuracies: NDArray[np.float64]
    macro_dice: NDArray[np.float64]
    micro_dice: NDArray[np.float64]
    class_dice: NDArray[np.float64]
    """A column for each class but the background. NaN where neither mask has the class."""
    region_dice: NDArray[np.float64]
    shapes: NDArray[np.int64]
    """Of the scan's own grid, along x, y and z."""
    worst_slices: NDArray[np.int64]
    """Across each of those axes, the slice with most wrong voxels, or else with most foreground."""
    mask_ends: NDArray[np.int64]

    @classmethod
    def decode(cls, data: bytes) -> Self:
        arrays, header = read_arrays(data, _KIND, _VERSION)
        return cls(header["sources"], header["regions"], **arrays)

    def write(self, path: Path) -> None:
        header = {"sources": self.sources, "regions": self.regions}
        arrays = {name: value for name, value in vars(self).items() if name not in header}
        write_arrays(path, _KIND, _VERSION, arrays, header)

    def mask_range(self, row: int) -> tuple[int, int]:
        return int(self.mask_ends[row - 1]) if row else 0, int(self.mask_ends[row])
