"""A reader asks for shards ahead of need, lets go of those it has finished, and can be stopped."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.children import Bench
from tests.support.datasets import noisy_patterns, store
from tests.support.waiting import wait_for
from towerwatch.formats.shards import decode_record
from towerwatch.formats.versions import FormatError
from towerwatch_worker.child.context import JobInterruptedError
from towerwatch_worker.child.wish import Wish
from towerwatch_worker.training.order import WINDOW, epoch_order
from towerwatch_worker.training.records import Records


class Reader:
    """Of 60 shards of 4 pictures each."""

    def __init__(self, folder):
        self.bench = Bench(folder)
        self.pixels, labels = noisy_patterns(240, classes=3)
        self.files = store(self.bench, self.pixels, labels, train=240, per_shard=4)
        self.context = self.bench.context()
        self.records = Records(self.files, self.context)

    def wish(self):
        wish, number = Wish.read(self.context.scratch), self.files.shards.index
        return set(map(number, wish.needed)), list(map(number, wish.ahead))

    def remove(self, shard):
        file = self.bench.path(self.files.shards[shard])
        data = file.read_bytes()
        file.unlink()
        return data


@pytest.fixture
def reader(tmp_path):
    reader = Reader(tmp_path)
    with ThreadPoolExecutor(1) as reader.pool:
        yield reader
        reader.context.stop.set()


def test_a_pass_needs_the_shards_it_is_partway_through_and_names_the_next(reader):
    order = epoch_order(reader.records.index, seed=0, epoch=1)
    shards = (order // 4).tolist()
    reader.records.expect(order)
    for start in range(0, 240, 10):
        past, rest = set(shards[:start]), list(dict.fromkeys(shards[start:]))
        ahead = [shard for shard in rest if shard not in past][:WINDOW]
        assert reader.wish() == (past.intersection(rest), ahead)
        batch = order[start : start + 10]
        pictures = [np.asarray(decode_record(record)) for record in reader.records.read(batch)]
        np.testing.assert_array_equal(pictures, reader.pixels[batch])
    assert reader.wish() == (set(), [])


def test_a_new_pass_lets_go_of_an_abandoned_one(reader):
    reader.records.expect(np.arange(240))
    reader.records.read(np.arange(2))
    reader.records.expect(np.arange(232, 240))
    assert reader.wish() == (set(), [58, 59])


def test_a_read_that_nobody_announced_asks_for_its_shard_and_waits_for_it(reader):
    data = reader.remove(7)
    reading = reader.pool.submit(reader.records.read, np.array([29]))
    wait_for(lambda: reader.wish() == ({7}, []), "the wish")
    draft = reader.bench.folder / "draft"
    draft.write_bytes(data)
    draft.rename(reader.bench.path(reader.files.shards[7]))
    np.testing.assert_array_equal(decode_record(*reading.result()), reader.pixels[29])
    assert reader.wish() == (set(), [])


def test_a_stop_ends_the_wait_for_a_shard_but_no_other_read(reader):
    reader.remove(7)
    reading = reader.pool.submit(reader.records.read, np.array([29]))
    wait_for(lambda: reader.wish() == ({7}, []), "the wish")
    reader.context.stop.set()
    with pytest.raises(JobInterruptedError):
        reading.result()
    assert len(reader.records.read(np.arange(4))) == 4


def test_a_shard_from_a_later_release_is_not_misread(reader):
    data = reader.remove(0).replace(b"shard 1", b"shard 2")
    reader.bench.path(reader.files.shards[0]).write_bytes(data)
    with pytest.raises(FormatError, match="this shard has format version 2"):
        reader.records.read(np.arange(2))
