"""How well one case's predicted mask agrees with its truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint8]


@dataclass(frozen=True)
class Agreement:
    """Where both masks are empty, they agree: a Dice of 1."""

    confusion: NDArray[np.int64]
    """Of voxels. Rows are the truth."""

    @classmethod
    def of(cls, truth: Mask, predicted: Mask, classes: int) -> Self:
        counts = np.zeros(classes * classes, np.int64)
        for own, other in zip(truth, predicted, strict=True):  # By slice: an index takes 8 bytes.
            pairs = own.astype(np.intp) * classes + other
            counts += np.bincount(pairs.ravel(), minlength=len(counts))
        return cls(counts.reshape(classes, classes))

    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    def class_dice(self) -> NDArray[np.float64]:
        """Without the background. NaN for a class that neither mask has."""
        shared, sizes = self._foreground()
        return 2 * shared / np.where(sizes > 0, sizes, np.nan)

    def macro_dice(self) -> float:
        scores = self.class_dice()
        return 1.0 if np.isnan(scores).all() else float(np.nanmean(scores))

    def micro_dice(self) -> float:
        shared, sizes = self._foreground()
        return _dice(shared.sum(), sizes.sum())

    def region_dice(self, members: Sequence[int]) -> float:
        in_truth, predicted = self.confusion[members], self.confusion[:, members]
        return _dice(in_truth[:, members].sum(), in_truth.sum() + predicted.sum())

    def _foreground(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        sizes = self.confusion.sum(axis=0) + self.confusion.sum(axis=1)
        return self.confusion.diagonal()[1:], sizes[1:]


def _dice(shared: np.int64, sizes: np.int64) -> float:
    return float(2 * shared / sizes) if sizes else 1.0


def worst_slices(truth: Mask, predicted: Mask) -> list[int]:
    """Across each axis, the slice with most wrong voxels, or else with most foreground."""
    marked = truth != predicted
    if not marked.any():
        marked = truth > 0
    return [int(marked.sum(axis=others).argmax()) for others in ((1, 2), (0, 2), (0, 1))]
