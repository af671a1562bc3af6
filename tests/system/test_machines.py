"""A run on two real workers ends as an unbroken one does, whichever of them is killed."""

import pytest

from tests.support.cluster import Cluster, is_running
from tests.support.records import RESUMABLE, differences, patterns_archive, record_of
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("machines")]

SPEC = {**RESUMABLE, "towers": 1, "machines": 2}


def start(cluster):
    flags = ("--peer-address", "127.0.0.1")
    workers = {name: cluster.start_worker(*flags, name=name) for name in ("ann", "bob")}
    cluster.add_dataset("patterns", patterns_archive())
    return workers, cluster.submit(SPEC)


def machine(cluster, workers, run, rank):
    attempt = cluster.api.read(run)["attempts"][-1]
    name = [attempt, *attempt["partners"]][rank]["worker"]
    return name, workers[name]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("unbroken")) as cluster:
        _, run = start(cluster)
        assert len(cluster.reaches(run, "succeeded")["attempts"]) == 1
        return record_of(cluster.api, run)


def as_unbroken(cluster, run, unbroken):
    """The attempts before the last."""
    attempts = cluster.reaches(run, "succeeded")["attempts"]
    assert differences(record_of(cluster.api, run), unbroken) == []
    assert all(attempt["exact"] and attempt["start_step"] for attempt in attempts[1:])
    return attempts[:-1]


def test_killing_either_child_changes_no_bit(cluster, unbroken):
    workers, run = start(cluster)
    cluster.trains(run, past_step=20)
    partner, worker = machine(cluster, workers, run, rank=1)
    worker.child().kill()
    cluster.trains(run, past_step=100, attempt=2)
    machine(cluster, workers, run, rank=0)[1].child().kill()

    first, second = as_unbroken(cluster, run, unbroken)
    assert first["outcome"] == second["outcome"] == "crashed"
    assert f"On {partner}: The job's process died of signal SIGKILL" in first["reason"]
    assert second["reason"].startswith("The job's process died of signal SIGKILL")


def test_losing_either_machine_changes_no_bit(cluster, unbroken):
    workers, run = start(cluster)
    lost = []
    for rank in (1, 0):
        cluster.trains(run, past_step=100 - 80 * rank, attempt=len(lost) + 1)
        name, worker = machine(cluster, workers, run, rank)
        children = [one.child() for one in workers.values()]
        worker.end()
        cluster.until(run, lambda found: found["attempts"][len(lost)]["outcome"], "the loss")
        wait_for(lambda c=children: not any(map(is_running, c)), "both children to end")
        worker.start()
        lost.append(name)

    endings = [one for one in as_unbroken(cluster, run, unbroken) if one["environment"]]
    for name, attempt in zip(lost, endings, strict=True):
        assert name in attempt["reason"]


def test_a_pause_and_a_partners_sigterm_repeat_no_step(cluster, unbroken):
    workers, run = start(cluster)
    cluster.trains(run)
    cluster.api.write(f"{run}/pause")
    cluster.reaches(run, "paused")
    cluster.api.write(f"{run}/resume")

    cluster.trains(run, attempt=2)
    _, partner = machine(cluster, workers, run, rank=1)
    partner.process.terminate()
    assert partner.process.wait() == 0
    waiting = cluster.reaches(run, "queued")
    assert "on each of 2 machines" in waiting["state_reason"]
    partner.start()

    earlier = as_unbroken(cluster, run, unbroken)
    assert [attempt["outcome"] for attempt in earlier] == ["interrupted"] * 2
    assert cluster.api.read(run)["attempts"][-1]["start_step"] == waiting["step"]
