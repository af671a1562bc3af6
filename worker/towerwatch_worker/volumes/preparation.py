"""Turn one modality of a scan into one channel of a model's input."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.volumes import Modality
from towerwatch_worker.volumes.resampling import resample


def prepare(
    values: NDArray[np.float32], modality: Modality, shape: Sequence[int]
) -> NDArray[np.float32]:
    """`values` are in canonical orientation, and `shape` is their `resampled_shape`.

    Normalizing comes first, since resampling blurs the edge of the non-zero voxels.
    """
    return resample(normalize(values, modality), shape)


def normalize(values: NDArray[np.float32], modality: Modality) -> NDArray[np.float32]:
    """A voxel that is not finite counts for nothing. It becomes 0, or -1 in a CT."""
    # In C order, so that sums round alike whichever way the file was stored.
    values = np.array(values, np.float32, order="C")
    known = np.isfinite(values)
    if modality.normalization == "ct":
        assert modality.window is not None
        low, high = modality.window
        values[~known] = low
        return _scaled(values.clip(low, high, out=values), (low + high) / 2, (high - low) / 2)
    if modality.normalization == "nonzero":
        known &= values != 0
    if modality.normalization != "none" and (counted := values[known]).size:
        _scaled(values, counted.mean(dtype=np.float64), counted.std(dtype=np.float64) or 1.0)
    values[~known] = 0
    return values


def _scaled(values: NDArray[np.float32], center: Any, unit: Any) -> NDArray[np.float32]:
    values -= np.float32(center)
    values /= np.float32(unit)
    return values
