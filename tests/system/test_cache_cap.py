"""Training on a data set five times the size of the worker's cache."""

from collections import Counter

import numpy as np
import pytest

from tests.support.cluster import Cluster
from tests.support.disk_use import PeakSize
from tests.support.pictures import class_folders
from tests.support.records import differences, record_of
from tests.support.relay import Relay

pytestmark = [pytest.mark.heavy, pytest.mark.slow]

EPOCHS = 3
SPEC = {
    "dataset": "noise",
    "epochs": EPOCHS,
    "batch_size": 12,
    "input": {"size": [8, 8]},
    "model": {"width": 4},
    "validation": {"batch_size": 12},
}


def train(cluster, name, cap):
    """The run's record, how often each file was fetched, and the most that the cache held."""
    with Relay(cluster.url) as relay, PeakSize(cluster.folder / name / "worker/cache") as peak:
        worker = cluster.start_worker("--cache-gib", cap / 2**30, name=name, server=relay.url)
        run = cluster.submit(SPEC)
        assert len(cluster.reaches(run, "succeeded")["attempts"]) == 1
        worker.process.terminate()
        worker.process.wait()
    return record_of(cluster.api, run), Counter(relay.downloads()), peak.bytes


def test_a_set_five_times_the_cap_is_fetched_once_an_epoch_and_trains_to_the_same_bits(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (1100, 96, 96, 3), np.uint8)
    with Cluster(tmp_path) as cluster:
        importer = cluster.start_worker()
        archive = class_folders(pixels, [f"class{n % 3}" for n in range(len(pixels))])
        size = cluster.add_dataset("noise", archive)["size_bytes"]
        importer.process.terminate()
        importer.process.wait()

        expected, once, _ = train(cluster, "roomy", cap=size)
        record, fetches, peak = train(cluster, "cramped", cap=size // 5)

    assert set(once.values()) == {1}
    assert fetches.keys() == once.keys()
    # Timing can cost a shard that was fetched ahead its place, so the bound is on their mean.
    assert (EPOCHS - 1) * len(once) < fetches.total() <= EPOCHS * len(once)
    assert max(fetches.values()) <= EPOCHS + 1
    assert size // 6 < peak <= size // 5
    assert differences(record, expected) == []
