"""A child that dies gives a readable reason, and is tried again only when that could help."""

import signal

import pytest

from tests.support.cluster import is_running
from tests.support.waiting import wait_for
from towerwatch_worker.supervisor.deaths import explain

pytestmark = pytest.mark.heavy


def test_each_death_is_named_and_retried_up_to_the_cap(rig):
    reasons = {
        f"signal {signal.SIGSEGV:d}": "died of signal SIGSEGV",
        f"signal {signal.SIGKILL:d}": "died of signal SIGKILL",
        "exit": "exited with status 3. Its last words: libcudnn is missing",
        "memory": "ran out of memory",
        "nonsense": "training has no progress report",
    }
    rig.start_worker("--cpu-slots", 2)
    runs = {name: rig.queue(name) for name in reasons}
    for name, run in runs.items():
        reason = rig.reaches(run, "failed")["state_reason"]
        assert reasons[name] in reason
        assert "2 attempts in a row" in reason
        assert rig.outcomes(run) == ["crashed", "crashed"]
    assert "scripted_job.py" in rig.api.get(f"{runs['signal 11']}/log").text


def test_an_error_that_would_repeat_is_not_retried(rig):
    rig.start_worker()
    hopeless, bug = rig.queue("hopeless"), rig.queue("bug")
    assert rig.reaches(hopeless, "failed")["state_reason"] == "It can never work."
    assert rig.reaches(bug, "failed")["state_reason"] == "KeyError: 'oops'"
    assert rig.outcomes(hopeless) == rig.outcomes(bug) == ["failed"]
    assert "Traceback" in rig.api.get(f"{bug}/log").text


def test_a_kill_by_the_kernel_is_put_down_to_memory(tmp_path):
    outcome = explain(-signal.SIGKILL, tmp_path, out_of_memory=True, peak_memory_bytes=3 << 30)
    assert outcome.outcome == "crashed"
    assert "ran out of memory" in outcome.reason
    assert "3.0 GiB" in outcome.reason


def test_a_job_that_will_not_stop_is_killed(rig):
    worker = rig.start_worker("--stop-seconds", 0.5)
    run = rig.queue("deaf")
    rig.trains(run)
    child = worker.child()
    rig.api.write(f"{run}/cancel")
    rig.reaches(run, "cancelled")
    assert not is_running(child)


@pytest.mark.parametrize("victim", ["child", "supervisor"])
def test_nothing_that_a_job_started_outlives_it(rig, victim):
    worker = rig.start_worker()
    rig.trains(rig.queue("parent"))
    child = worker.child()
    (grandchild,) = child.children()
    (child if victim == "child" else worker).kill()
    wait_for(lambda: not is_running(child) and not is_running(grandchild), "both to end")
