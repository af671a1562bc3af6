"""Starting and stopping a worker, and what becomes of a dead one's run."""

import shutil
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support.cluster import is_running
from tests.support.waiting import wait_for

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("server_settings", [{"max_attempts": 1}])
@pytest.mark.parametrize("to_child_too", [False, True], ids=["kill", "systemd"])
def test_sigterm_checkpoints_and_costs_no_retry(rig, to_child_too):
    worker = rig.start_worker()
    run = rig.queue()
    rig.trains(run, past_step=12)
    child = worker.child()
    if to_child_too:
        child.suspend()
        child.terminate()
    worker.process.terminate()
    if to_child_too:  # `up` passes on the signal that it got as well.
        worker.says("Stopping")
        with suppress(psutil.NoSuchProcess):
            worker.process.terminate()
        child.resume()
    assert worker.process.wait() == 0

    stopped = rig.api.read(run)
    assert (stopped["state"], rig.outcomes(run)) == ("queued", ["interrupted"])
    assert "none is online" in stopped["state_reason"]
    assert rig.api.column(f"{run}/checkpoints", "step") == [stopped["step"]]
    worker.start()
    assert rig.trains(run, attempt=2)["attempts"][1]["start_step"] == stopped["step"]


def test_a_second_ctrl_c_does_not_wait_for_a_checkpoint(rig):
    worker = rig.start_worker("--stop-seconds", 3600)
    rig.trains(rig.queue("deaf"))
    child = worker.child()
    worker.process.send_signal(signal.SIGINT)
    worker.says("Stopping")
    worker.process.send_signal(signal.SIGINT)
    assert worker.process.wait() == 0
    assert not is_running(child)
    assert "Traceback" not in worker.output


@pytest.mark.parametrize("server_settings", [{"lease_seconds": 3}])
def test_a_dead_workers_run_is_claimed_by_another_once_its_lease_ends(rig):
    doomed = rig.start_worker()
    run = rig.queue()
    rig.trains(run, past_step=12)
    rig.start_worker(name="heir")
    wait_for(lambda: "heir" in rig.api.column("/workers", "name"), "the second worker")
    doomed.kill()
    first, second = rig.trains(run, attempt=2)["attempts"]
    assert (first["outcome"], second["worker"]) == ("expired", "heir")
    assert second["start_step"] >= 10


def test_two_workers_cannot_share_a_home(rig):
    first = rig.start_worker()
    first.says("Worker worker has")
    second = rig.start_worker()
    assert second.process.wait() == 1
    assert "Another worker is using" in second.output


def test_a_worker_waits_for_its_server(rig):
    run = rig.queue(steps=5)
    rig.stop_server()
    worker = rig.start_worker()
    worker.says("Cannot reach the server")
    rig.restart_server()
    rig.reaches(run, "succeeded")
    assert worker.output.count("Cannot reach") == 1


@pytest.mark.slow
def test_a_worker_that_cannot_load_tensorflow_steps_aside(rig):
    runs = [rig.queue(steps=5) for _ in range(3)]
    rig.start_worker(name="broken", BROKEN_TENSORFLOW="1")
    reason = "broken takes no jobs: TensorFlow does not load (ImportError: libtensorflow.so is"
    for run in runs:
        rig.until(run, lambda found: reason in (found["state_reason"] or ""), "the reason")
    rig.start_worker()
    for run in runs:
        rig.reaches(run, "succeeded")
    assert sum(rig.outcomes(run).count("crashed") for run in runs) == 1


@pytest.mark.slow
def test_a_worker_that_cannot_write_takes_no_job_until_it_can(rig):
    worker = rig.start_worker()
    wait_for(lambda: "worker" in rig.api.column("/workers", "name"), "the worker")
    shutil.rmtree(worker.home / "attempts")
    (worker.home / "attempts").touch()
    run = rig.queue(steps=5)
    waiting = rig.until(run, lambda run: "cannot write" in (run["state_reason"] or ""), "why")
    assert len(waiting["attempts"]) <= 1
    (worker.home / "attempts").unlink()
    rig.reaches(run, "succeeded")
