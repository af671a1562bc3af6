"""Whether a case, once it is resampled, can be held in memory and run through a model."""

import math
from collections.abc import Sequence

from towerwatch_worker.volumes.nifti import MOST_VOXELS

MOST_PROBABILITIES = 1 << 31
"""Of one case. They are summed over its windows, and take 8 GiB as float32."""


def why_too_large(shape: Sequence[int], modalities: int, classes: int) -> str | None:
    """Its size and the limit, to go into a sentence."""
    voxels, sides = math.prod(shape), "x".join(map(str, shape))
    if voxels * modalities > MOST_VOXELS:
        return f"{sides} voxels, and the limit is {MOST_VOXELS:,} over all modalities"
    if voxels * classes > MOST_PROBABILITIES:
        return (
            f"{sides} voxels, which in {classes} classes have {voxels * classes:,} probabilities, "
            f"and the limit is {MOST_PROBABILITIES:,}"
        )
    return None
