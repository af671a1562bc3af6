"""Cut a training crop from a case, and change it at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from towerwatch.formats.volumes import Case
from towerwatch.spec.augmentation import Change
from towerwatch_worker.volumes.windows import padded

Crop = tuple[NDArray[np.float32], NDArray[np.uint8]]
"""The image, with channels last, and the labels."""

_FLIPPED_AXES = {"flip_x": 0, "flip_y": 1, "flip_z": 2}


@dataclass(frozen=True)
class Cropper:
    size: Sequence[int]
    foreground_share: float
    changes: Sequence[Change]
    spacing: Sequence[float]

    def __call__(self, case: Case, random: np.random.Generator) -> Crop:
        corner = self._corner(case, random)
        chosen = [change for change in self.changes if random.random() < (change.probability or 1)]
        if movements := [change for change in chosen if change.name in ("zoom", "tilt")]:
            image, labels = self._moved(case, corner, self._matrix(movements, random))
        else:
            image, labels = _cut(case, corner, corner + self.size)
        for change in chosen:
            if change.name in _FLIPPED_AXES:
                axis = _FLIPPED_AXES[change.name]
                image, labels = np.flip(image, axis), np.flip(labels, axis)
            elif change.name == "intensity_shift":
                spread = image.std(axis=(0, 1, 2), dtype=np.float64)
                image += (_amounts(change, random, len(spread)) * spread).astype(np.float32)
            elif change.name == "intensity_scale":
                image *= _amounts(change, random, image.shape[-1]).astype(np.float32)
        return image, labels

    def _corner(self, case: Case, random: np.random.Generator) -> NDArray[np.int64]:
        """A crop stays inside the case, and along an axis where it is longer, holds it all."""
        slack = np.subtract(case.labels.shape, self.size)
        least, most = np.minimum(slack, 0), np.maximum(slack, 0)
        if random.random() >= self.foreground_share or not len(case.centers):
            return np.asarray(random.integers(least, most, endpoint=True))
        # The structure first, so that a small one is seen as often as a large one.
        classes = case.centers[:, 0]
        voxel = random.choice(case.centers[classes == random.choice(np.unique(classes)), 1:])
        return np.asarray(np.clip(voxel - np.array(self.size) // 2, least, most))

    def _matrix(self, movements: Sequence[Change], random: np.random.Generator) -> NDArray[Any]:
        """From steps in the crop to steps in the case. A tilt is true to millimetres."""
        matrix = np.eye(3)
        for change in movements:
            amounts = _amounts(change, random, 3)
            if change.name == "zoom":
                matrix = matrix / amounts
            else:
                matrix = matrix @ Rotation.from_euler("xyz", amounts, degrees=True).as_matrix()
        return np.asarray(matrix * self.spacing / np.array(self.spacing)[:, None])

    def _moved(self, case: Case, corner: NDArray[np.int64], matrix: NDArray[Any]) -> Crop:
        half = (np.array(self.size) - 1) / 2
        origin = corner + half - matrix @ half
        reached = (
            origin + np.array(list(product(*((0, side - 1) for side in self.size)))) @ matrix.T
        )
        # No further than the zeros next to the case, however far a zoom out reaches.
        start = np.floor(reached.min(axis=0)).astype(np.int64).clip(-1, case.labels.shape)
        stop = np.ceil(reached.max(axis=0)).astype(np.int64).clip(-1, case.labels.shape) + 1
        image, labels = _cut(case, start, stop)

        def move(values: NDArray[Any], order: int) -> Any:
            offset = origin - start
            return ndimage.affine_transform(
                values, matrix, offset, self.size, order=order, mode="nearest"
            )

        channels = [move(channel, order=1) for channel in np.moveaxis(image, -1, 0)]
        return np.stack(channels, axis=-1), move(labels, order=0)


def _cut(case: Case, start: NDArray[np.int64], stop: NDArray[np.int64]) -> Crop:
    """Outside the case, the image is 0 and the labels are background."""
    box = tuple(map(slice, start.tolist(), stop.tolist()))
    ends = (corner.clip(0, case.labels.shape).tolist() for corner in (start, stop))
    inside = tuple(map(slice, *ends))
    return padded(case.image(inside), inside, box), padded(case.labels.read(inside), inside, box)


def _amounts(change: Change, random: np.random.Generator, count: int) -> NDArray[np.float64]:
    assert change.range is not None
    return random.uniform(change.range[0], change.range[1], count)
