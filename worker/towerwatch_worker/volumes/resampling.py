"""Move a volume to another grid over the same extent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def resampled_shape(
    shape: Sequence[int], spacing: Sequence[float], target: Sequence[float]
) -> tuple[int, ...]:
    """Rounded twice, so that the last bits of an affine never decide a tie."""
    axes = zip(shape, spacing, target, strict=True)
    return tuple(max(1, round(round(side * own / wanted, 2))) for side, own, wanted in axes)


def resample(values: NDArray[np.float32], shape: Sequence[int]) -> NDArray[np.float32]:
    """As SciPy's `zoom(order=1, mode="nearest", grid_mode=True)`, but quicker: axis by axis."""
    for axis in _changed_axes(values, shape):
        places = _places(values.shape[axis], shape[axis]).clip(0, values.shape[axis] - 1)
        below = places.astype(np.intp)
        share = (places - below).astype(np.float32).reshape(-1, *[1] * (values.ndim - axis - 1))
        lower, values = values.take(below, axis), values.take(below + 1, axis, mode="clip")
        values -= lower
        values *= share
        values += lower
    return values


def resample_labels(labels: NDArray[np.uint8], shape: Sequence[int]) -> NDArray[np.uint8]:
    """Each voxel takes the label at its center."""
    for axis in _changed_axes(labels, shape):
        places = _places(labels.shape[axis], shape[axis])
        labels = labels.take((places + 0.5).astype(np.intp), axis, mode="clip")
    return labels


def _changed_axes(values: NDArray[Any], shape: Sequence[int]) -> list[int]:
    """Those that shrink come first, which keeps the steps between small."""
    changed = [axis for axis, side in enumerate(shape) if side != values.shape[axis]]
    return sorted(changed, key=lambda axis: shape[axis] / values.shape[axis])


def _places(old: int, new: int) -> NDArray[np.float64]:
    """Of the new voxels' centers, where the old ones' are 0, 1, 2 and so on."""
    return (np.arange(new, dtype=np.float64) + 0.5) * (old / new) - 0.5
