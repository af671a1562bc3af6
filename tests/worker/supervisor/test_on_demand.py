"""Workers that a scheduler starts: `--once`, `--idle-seconds`, and the end of an allocation."""

import subprocess

import psutil
import pytest

from tests.support.relay import Relay
from tests.support.waiting import wait_for
from towerwatch_worker.supervisor.cores import usable_cores
from towerwatch_worker.supervisor.home import open_transient_home

pytestmark = pytest.mark.heavy


@pytest.fixture
def server_settings():
    """Any attempt that counted would fail its run."""
    return {"max_attempts": 1}


def folders(worker):
    return list(worker.home.parent.iterdir())


def test_once_takes_one_job_though_it_has_room_for_more_and_leaves_no_trace(rig):
    rig.set_gpus({}, {})
    first, *others = rig.queue(), rig.queue(), rig.queue(device="cpu")
    worker = rig.start_worker("--once")
    rig.trains(first)
    assert rig.seen_by_child(first)["threads"] == usable_cores()
    urgent = rig.queue(priority=10, towers=2)
    assert (
        "worker takes no jobs: it was started with `--once`" in rig.api.read(urgent)["state_reason"]
    )
    rig.trains(first, past_step=rig.api.read(first)["step"] + 75)

    rig.api.write(f"{first}/cancel")
    assert worker.process.wait() == 0
    assert rig.api.read(first)["state"] == "cancelled"
    assert [rig.outcomes(run) for run in (*others, urgent)] == [[], [], []]
    assert "worker" not in rig.api.column("/workers", "name")
    assert folders(worker) == []


@pytest.mark.slow
def test_workers_that_share_a_home_take_a_job_each_and_a_failed_job_is_not_their_failure(rig):
    runs = [rig.queue(steps=30), rig.queue("hopeless"), rig.queue(steps=30)]
    workers = [rig.start_worker("--once") for _ in range(2)]
    assert [worker.process.wait() for worker in workers] == [0, 0]
    assert [rig.outcomes(run) for run in runs] == [["succeeded"], ["failed"], []]
    assert rig.steps(runs[0]) == list(range(1, 31))


@pytest.mark.slow
def test_a_worker_is_idle_only_while_it_has_no_job(rig):
    runs = [rig.queue(steps=100), rig.queue(steps=5)]
    worker = rig.start_worker("--idle-seconds", 1)
    assert worker.process.wait() == 0
    assert [rig.outcomes(run) for run in runs] == [["succeeded"]] * 2
    assert "after 1 seconds without a job" in worker.output


def test_a_job_whose_claim_is_lost_as_the_worker_leaves_costs_no_attempt(rig):
    run = rig.queue()
    with Relay(rig.url) as relay:
        relay.cut_reply(b"POST /api/worker/claim")
        rig.start_worker("--idle-seconds", 0, server=relay.url).process.wait()
    assert (rig.api.read(run)["state"], rig.outcomes(run)) == ("queued", ["interrupted"])


@pytest.mark.parametrize(
    ("obstacle", "words"),
    [
        ("server", "does not answer"),
        pytest.param("gpu", "can use none of its GPUs (TensorFlow", marks=pytest.mark.slow),
        pytest.param("tensorflow", "TensorFlow does not load", marks=pytest.mark.slow),
    ],
)
def test_a_worker_that_could_not_have_worked_exits_with_1(rig, obstacle, words):
    variables = {"BROKEN_TENSORFLOW": "1"} if obstacle == "tensorflow" else {}
    rig.set_gpus(*[{"unusable": True}] * (obstacle == "gpu"))
    rig.queue()
    if obstacle == "server":
        rig.stop_server()
    worker = rig.start_worker("--once", "--idle-seconds", 1, **variables)
    assert worker.process.wait() == 1
    assert words in worker.says("This worker gives up")


@pytest.mark.slow
def test_a_stopping_worker_waits_out_an_outage_to_deliver_its_checkpoint(rig):
    worker, run = rig.start_worker("--once"), rig.queue()
    rig.trains(run)
    child = worker.child()
    rig.stop_server()
    worker.says("Cannot reach")
    worker.process.terminate()
    wait_for(lambda: not child.is_running(), "the job to stop")
    with pytest.raises(
        (psutil.TimeoutExpired, subprocess.TimeoutExpired)
    ):  # An ordinary worker is gone within a second.
        worker.process.wait(2)
    rig.restart_server()
    assert worker.process.wait() == 0
    stopped = rig.api.read(run)
    assert (stopped["state"], rig.outcomes(run)) == ("queued", ["interrupted"])
    assert rig.api.column(f"{run}/checkpoints", "step") == [stopped["step"]]


@pytest.mark.slow
def test_a_stopping_worker_says_so_when_its_reports_are_lost(rig):
    worker = rig.start_worker("--once", "--stop-seconds", 1)
    rig.trains(rig.queue())
    rig.stop_server()
    worker.process.terminate()
    assert worker.process.wait() == 1
    assert "last reports, which are lost" in worker.output
    assert folders(worker) == []


@pytest.mark.slow
def test_the_folder_of_a_killed_worker_is_removed_by_the_next_on_its_machine(rig):
    killed = rig.start_worker("--once")
    killed.says("Worker worker has")
    (abandoned,) = folders(killed)
    elsewhere = killed.home.with_name("worker@another-machine@1")
    elsewhere.mkdir()
    (elsewhere / "id").write_text("1")
    with open_transient_home(killed.home):
        assert abandoned.exists()
    killed.kill()
    with open_transient_home(killed.home):
        assert not abandoned.exists()
    assert folders(killed) == [elsewhere]
