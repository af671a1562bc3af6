"""Random numbers that follow from where they are used, so that a resume has none to restore."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """Keeps apart two uses whose other coordinates happen to be equal."""

    ORDER = 1
    AUGMENTATION = 2
    LAYERS = 3
    NOISE = 4


def generator(stream: Stream, seed: int, *coordinates: int) -> np.random.Generator:
    return np.random.default_rng([stream.value, seed, *coordinates])
