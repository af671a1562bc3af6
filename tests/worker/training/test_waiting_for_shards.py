"""A run that is stopped while it waits for a shard saves every step that it can."""

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, resumed, store, train_job
from tests.support.waiting import wait_for
from tests.worker.training.runs import checkpoints, last_checkpoint, succeed
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_worker.training.order import epoch_order

pytestmark = [pytest.mark.heavy, pytest.mark.slow]


def stopped_without(bench, job, shard):
    file = bench.path(job.dataset.shards[shard])
    hidden = file.rename(bench.folder / "hidden")
    child = bench.start(job)
    wait_for(lambda: f"Waiting for the server to send shard {shard} " in child.log, "the wait")
    child.ask_to_stop()
    assert child.wait().outcome.outcome == "interrupted", child.log
    hidden.rename(file)
    return child


def test_stops_while_waiting_in_training_and_in_validation_change_no_bit(bench):
    dataset = store(bench, *noisy_patterns(176, classes=3), train=160, per_shard=4)
    job = train_job(dataset, epochs=1, batch_size=8, model={"width": 4})
    index = DatasetIndex.decode(bench.path(dataset.index).read_bytes())
    shards, firsts = np.unique(index.shards[epoch_order(index, 0, 1)], return_index=True)

    first = stopped_without(bench, job, shards[firsts.argmax()])
    assert list(checkpoints(first)) == [0, firsts.max() // 8]
    second = stopped_without(bench, resumed(job, first, last_checkpoint(first)), shard=43)
    assert list(checkpoints(second)) == [19]
    third = succeed(bench, resumed(job, second, last_checkpoint(second)))
    assert last_checkpoint(third) == last_checkpoint(succeed(bench, job))
