"""The order in which an epoch meets the training examples."""

import math

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_worker.training.randomness import Stream, generator

WINDOW = 16
"""The most shards in use at once. An import mixes examples across shards, so a few are enough."""


def epoch_order(index: DatasetIndex, seed: int, epoch: int) -> NDArray[np.intp]:
    """Deal the shuffled shards into windows, and shuffle the examples within each window."""
    random = generator(Stream.ORDER, seed, epoch)
    members = index.members("train")
    shards, shard_of_member = np.unique(index.shards[members], return_inverse=True)
    window_of_shard = random.permutation(len(shards)) % math.ceil(len(shards) / WINDOW)
    shuffled = random.permutation(len(members))
    by_window = np.argsort(window_of_shard[shard_of_member[shuffled]], kind="stable")
    return members[shuffled[by_window]]
