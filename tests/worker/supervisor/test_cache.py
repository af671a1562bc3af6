"""Jobs read more than the cache holds, side by side and through outages."""

from collections import Counter

import pytest

from tests.support.disk_use import PeakSize
from tests.support.fake_worker import FakeWorker
from tests.support.relay import Relay
from tests.support.waiting import wait_for
from towerwatch_worker.child.wish import Wish

pytestmark = pytest.mark.heavy

SHARDS, SHARD_BYTES = 50, 19 + 4 * 70


def add_set(rig, name, classes=3):
    """The size of its index."""
    importer = FakeWorker(rig.url, "importer")
    sizes = {"count": 4 * SHARDS, "train": 4 * SHARDS - 4, "shards": SHARDS}
    dataset = importer.add_dataset(rig.api, name, classes=classes, **sizes)
    importer.check_out()
    return dataset["size_bytes"] - SHARDS * SHARD_BYTES


def epochs_begun(log):
    return log.count("begins.")


def attempt_folder(worker):
    return wait_for(lambda: list(worker.home.glob("attempts/*/log")), "the job")[0].parent


@pytest.mark.parametrize("room", [40, pytest.param(0, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_two_jobs_share_a_cache_that_holds_neither_set(rig, room):
    indexes = add_set(rig, "one", classes=2) + add_set(rig, "two", classes=3)
    runs = [rig.queue("reader", dataset=name) for name in ("one", "two")]

    def begun():
        return [epochs_begun(rig.api.get(f"{run}/log").text) for run in runs]

    with Relay(rig.url) as relay, PeakSize(rig.folder / "worker/worker/cache") as peak:
        cap = (indexes + room * SHARD_BYTES) / 2**30
        rig.start_worker("--cache-gib", cap, "--cpu-slots", 2, server=relay.url)
        wait_for(lambda: min(begun()) >= 3, "two epochs of each")
        for run in runs:
            rig.api.write(f"{run}/pause")
        for run in runs:
            assert len(rig.reaches(run, "paused")["attempts"]) == 1
    assert 16 * SHARD_BYTES < peak.bytes - indexes <= max(room, 2 * 16) * SHARD_BYTES
    assert len(Counter(relay.downloads())) >= 2 * SHARDS
    assert len(relay.downloads()) <= 1.1 * SHARDS * sum(begun())


def test_a_set_that_fits_is_fetched_whole_unasked_and_then_needs_no_server(rig):
    add_set(rig, "large")
    worker = rig.start_worker()
    run = rig.queue(dataset="large")  # It reads nothing.
    cache = worker.home / "cache"
    wait_for(lambda: sum(not file.suffix for file in cache.glob("*")) == SHARDS + 1, "all files")
    rig.api.write(f"{run}/cancel")
    rig.reaches(run, "cancelled")

    rig.queue("reader", dataset="large")
    wait_for(worker.children, "the reader")
    rig.stop_server()
    log = attempt_folder(worker) / "log"
    begun = epochs_begun(log.read_text())
    wait_for(lambda: epochs_begun(log.read_text()) >= begun + 2, "a whole epoch")


@pytest.mark.slow
def test_with_a_larger_set_an_outage_is_waited_out_and_a_stop_ends_the_wait(rig):
    add_set(rig, "large")
    worker = rig.start_worker("--cache-gib", 0, "--stop-seconds", 3600)
    run = rig.queue("reader", dataset="large")
    folder = attempt_folder(worker)

    def starve():
        rig.stop_server()
        wait_for(lambda: any(lacks(file) for file in Wish.read(folder / "scratch").needed), "want")

    def lacks(file):
        return not (worker.home / "cache" / file.sha256).exists()

    starve()
    begun = epochs_begun((folder / "log").read_text())
    rig.restart_server()
    wait_for(lambda: epochs_begun((folder / "log").read_text()) > begun, "the next epoch")

    starve()
    worker.process.terminate()
    assert worker.process.wait() == 0
    rig.restart_server()
    worker.start()
    assert wait_for(lambda: rig.outcomes(run)[0], "the outcome") == "interrupted"


@pytest.mark.slow
def test_shards_deleted_under_a_running_job_are_fetched_again(rig):
    worker = rig.start_worker()
    rig.queue("reader")
    log = attempt_folder(worker) / "log"
    wait_for(lambda: epochs_begun(log.read_text()) >= 2, "an epoch")
    for file in (worker.home / "cache").iterdir():
        file.unlink()
    begun = epochs_begun(log.read_text())
    wait_for(lambda: epochs_begun(log.read_text()) >= begun + 2, "another")
