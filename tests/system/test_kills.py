"""Whatever is killed, and whenever, a run ends exactly as an unbroken one does."""

import pytest

from tests.support.kills import PROCESSES, Killer
from tests.support.records import (
    RESUMABLE,
    differences,
    lost_files,
    patterns_archive,
    record_of,
    restarts,
)
from tests.support.relay import Relay
from tests.support.waiting import wait_for
from towerwatch_worker.outbox import Outbox

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("kills")]


def start(cluster, **options):
    worker = cluster.start_worker(**options)
    cluster.add_dataset("patterns", patterns_archive())
    return worker, cluster.submit(RESUMABLE)


def assert_as_unbroken(cluster, run, unbroken, outcomes):
    found = cluster.reaches(run, "succeeded")
    assert differences(record_of(cluster.api, run), unbroken) == []
    assert not lost_files(cluster, run)
    assert [attempt["outcome"] for attempt in found["attempts"]] == [*outcomes, "succeeded"]
    assert all(attempt["exact"] for attempt in found["attempts"])
    for start_step, newest_checkpoint in restarts(cluster.api, run):
        assert start_step == newest_checkpoint > 0


@pytest.mark.parametrize(
    ("process", "phase"),
    [
        pytest.param(process, phase, marks=() if phase == usual else pytest.mark.slow)
        for process, usual in zip(PROCESSES, [None, "upload", None], strict=True)
        for phase in ("mid-epoch", "validation", "upload")
    ],
)
def test_a_killed_run_ends_as_an_unbroken_one(cluster, unbroken, process, phase):
    with Relay(cluster.url) as relay:
        worker, run = start(cluster, server=relay.url)
        assert Killer(cluster, worker, relay).kill(process, phase, run, past_step=20)
        assert_as_unbroken(cluster, run, unbroken, [] if process == "server" else ["crashed"])


@pytest.mark.slow
def test_a_run_trains_to_its_end_through_an_outage(cluster, unbroken):
    worker, run = start(cluster)
    cluster.trains(run)
    cluster.server.kill()
    wait_for(lambda: not worker.children(), "the child to finish")
    (folder,) = (worker.home / "attempts").iterdir()
    outbox = Outbox(folder / "outbox")
    assert outbox.read(outbox.sequences()[-1]).outcome == "succeeded"

    cluster.restart_server()
    assert_as_unbroken(cluster, run, unbroken, [])


@pytest.mark.slow
def test_a_worker_woken_after_its_lease_changes_nothing(cluster, unbroken):
    frozen, run = start(cluster)
    cluster.trains(run, past_step=20)
    frozen.process.suspend()  # Its child goes on, and fills an outbox that is now stale.
    cluster.start_worker(name="second")
    cluster.trains(run, attempt=2)
    stale = cluster.api.read(f"{run}/series", name="train/loss", attempt=1)

    frozen.process.resume()
    frozen.says("no longer this worker's")
    assert_as_unbroken(cluster, run, unbroken, ["expired"])
    assert cluster.api.read(f"{run}/series", name="train/loss", attempt=1) == stale


@pytest.mark.slow
def test_pause_preemption_and_sigterm_repeat_no_step(cluster, unbroken):
    worker, run = start(cluster)
    cluster.trains(run)
    cluster.cli("pause", run.rpartition("/")[2])
    cluster.reaches(run, "paused")
    cluster.cli("resume", run.rpartition("/")[2])

    cluster.trains(run, attempt=2)
    worker.process.terminate()
    assert worker.process.wait() == 0
    assert cluster.api.read(run)["state"] == "queued"
    worker.start()

    cluster.until(run, lambda found: len(found["attempts"]) == 3, "the third attempt")
    worker.child()
    urgent = cluster.submit({"dataset": "patterns", "max_steps": 1}, priority=1)
    cluster.reaches(urgent, "succeeded")
    assert_as_unbroken(cluster, run, unbroken, ["interrupted"] * 3)
