"""The order in which an epoch meets the training examples."""

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_worker.training.randomness import Stream, generator

WINDOW = 16
"""The most shards in use at once. An import mixes examples across shards, so a few are enough."""


def epoch_order(index: DatasetIndex, seed: int, epoch: int) -> NDArray[np.intp]:
    """Slide a window over the shuffled shards, and spread each one's examples over its stay.

    Shards thus enter one at a time, and room for one more than the window hides a download.
    """
    random = generator(Stream.ORDER, seed, epoch)
    members = index.members("train")
    shards, shard_of_member = np.unique(index.shards[members], return_inverse=True)
    place = random.permutation(len(shards))[shard_of_member]
    enters = np.maximum(place + 1 - WINDOW, 0)
    leaves = np.minimum(place, max(len(shards) - WINDOW, 0)) + 1
    share_of_stay = np.argsort(random.permutation(len(members))) / len(members)
    return members[np.argsort(enters + (leaves - enters) * share_of_stay, kind="stable")]
