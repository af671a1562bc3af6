"""Whether a case, once it is resampled, can be held in memory and run through a model."""

import math
from collections.abc import Sequence

from towerwatch_worker.limits import in_force


def why_too_large(shape: Sequence[int], modalities: int, classes: int) -> str | None:
    """Its size and the limit, to end a sentence."""
    limits, voxels, sides = in_force(), math.prod(shape), "x".join(map(str, shape))
    if voxels * modalities > limits.voxels:
        return f"{sides} voxels, too many over all modalities. {limits.stated('voxels')}"
    if voxels * classes > limits.probabilities:
        return (
            f"{sides} voxels, which in {classes} classes have {voxels * classes:,} probabilities. "
            + limits.stated("probabilities")
        )
    return None
