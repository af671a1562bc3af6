"""An epoch meets each training example once, well mixed, with few shards open at a time."""

import numpy as np

from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch_worker.training.order import WINDOW, epoch_order


def sorted_by_class(shards, per_shard=50):
    """Each shard is one class, and every fifth example is for validation."""
    return DatasetIndex.of(
        [
            IndexRow(f"{n}", "train" if n % 5 else "validation", *[n // per_shard] * 2, 0, 0, n)
            for n in range(shards * per_shard)
        ]
    )


def test_every_training_example_comes_once_in_an_order_that_seed_and_epoch_decide():
    index = sorted_by_class(shards=40)
    orders = [tuple(epoch_order(index, *key)) for key in [(0, 1), (0, 2), (1, 1), (0, 1)]]
    assert all(sorted(order) == [n for n in range(2000) if n % 5] for order in orders)
    assert orders[0] == orders[3]
    assert len(set(orders)) == 3


def test_data_stored_class_by_class_gives_mixed_batches():
    index = sorted_by_class(shards=4)
    batches = index.labels[epoch_order(index, 0, 1)].reshape(-1, 32)
    assert all(len(set(batch)) == 4 for batch in batches)


def test_a_large_set_is_read_a_window_of_shards_at_a_time():
    index = sorted_by_class(shards=5 * WINDOW + 1)
    shards = index.shards[epoch_order(index, 0, 1)]
    in_use = np.zeros(len(shards), int)
    for shard in set(shards):
        places = np.flatnonzero(shards == shard)
        in_use[places[0] : places[-1] + 1] += 1
    assert in_use.max() == WINDOW
    assert np.median(in_use) >= WINDOW - 1


def test_shards_after_the_first_window_are_opened_one_at_a_time():
    index = sorted_by_class(shards=5 * WINDOW, per_shard=500)
    _, firsts = np.unique(index.shards[epoch_order(index, 0, 1)], return_index=True)
    assert np.diff(np.sort(firsts)[WINDOW:]).min() > 200
