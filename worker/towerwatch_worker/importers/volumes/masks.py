"""Read a mask's voxels as whole numbers, whatever type its file stores them in."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from towerwatch_worker.volumes.nifti import Scan, ScanError

_SLACK = 0.02
"""A mask that was once scaled into bytes has 1.004 for 1, even as floats."""
_MOST_VALUES = 4096
"""More than a data set has classes, since `label_map` can merge the parts of an atlas."""
_LARGEST = 2**24
"""From here on, float32 does not tell whole numbers apart."""


def without_scaling_error(mask: Scan) -> NDArray[np.float32]:
    """A writer that scales floats into integers, as nibabel does, is off by up to half a step."""
    values, header = mask.channels[0], mask.geometry.header
    step = abs(header.get_slope_inter()[0] or 1)
    # With steps of 1 or more, nothing was scaled, or neighbouring labels have been merged.
    if step >= 1 or header.get_data_dtype().kind == "f":
        return values
    whole = np.rint(values)
    return np.where(abs(values - whole) <= step * 0.501, whole, values)


def value_counts(mask: NDArray[np.float32], file: str) -> dict[int, int]:
    """A voxel that is not finite counts as 0."""
    stored, counts = np.unique(mask[_marked(mask)], return_counts=True)
    whole = np.rint(stored)
    if (fractions := stored[abs(stored - whole) > _SLACK]).size:
        raise ScanError(
            f"It has fractions, such as {fractions[len(fractions) // 2]:.4g}, and a mask needs "
            "whole numbers. Threshold it, or resample it by nearest neighbour.",
            "bad_mask",
            file,
        )
    if len(stored) > _MOST_VALUES or (abs(whole) >= _LARGEST).any():
        raise ScanError(
            f"It has {len(stored):,} values, from {stored[0]:.6g} to {stored[-1]:.6g}, which is "
            "not like a mask. Check that it has not changed places with its image.",
            "bad_mask",
            file,
        )
    found = {0: mask.size - int(counts.sum())}
    for value, count in zip(whole.tolist(), counts.tolist(), strict=True):
        found[int(value)] = found.get(int(value), 0) + count
    return {value: count for value, count in found.items() if count}


def looked_up(mask: NDArray[np.float32], table: Mapping[int, int]) -> NDArray[np.uint8]:
    """`table` has every value of the mask."""
    values = sorted(table)
    results = np.array([table[value] for value in values], np.uint8)
    found = np.full(mask.shape, table.get(0, 0), np.uint8)
    marked = _marked(mask)
    found[marked] = results[np.searchsorted(np.array(values, np.float32), np.rint(mask[marked]))]
    return found


def _marked(mask: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Most of a mask is 0, and need not be sorted or searched."""
    marked: NDArray[np.bool_] = (mask != 0) & np.isfinite(mask)
    return marked
