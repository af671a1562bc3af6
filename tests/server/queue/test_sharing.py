"""Priority, preemption, fair share and gap filling, as workers and users see them."""

import pytest


@pytest.fixture
def gpus(hire, submit):
    """A registered worker with 4 GPUs."""
    worker = hire("rig", gpus=4, cpu_slots=0)
    worker.claim()
    return worker


def claim_all(worker):
    return {attempt.job.name: attempt for attempt in iter(worker.claim, None)}


def test_jobs_on_one_worker_get_disjoint_gpus_and_skip_a_strangers(api, submit, hire):
    rig = hire("rig", gpus=4, unavailable={1: "used by a process outside the queue"})
    rig.claim()
    submit("two", {"towers": 2}), submit("one")
    waiting = submit("last")
    assert {name: a.gpus for name, a in claim_all(rig).items()} == {"two": [0, 2], "one": [3]}
    assert api.read(waiting)["state_reason"] == (
        "needs 1 GPU; 0 of 4 are free on rig; GPU 1 on rig: used by a process outside the queue"
    )


def test_higher_priority_goes_first_and_can_be_changed_while_queued(api, submit, worker):
    submit("low", priority=-1), submit("plain"), submit("high", priority=5)
    api.write(submit("promoted"), {"priority": 9}, method="PATCH")
    assert api.column("/queue", "name") == ["promoted", "high", "plain", "low"]
    assert worker.claim().job.name == "promoted"


def test_the_submitter_holding_fewest_gpus_goes_next(submit, gpus):
    submit("ann-big", {"towers": 2}, submitter="ann")
    gpus.claim()
    submit("ann-more", submitter="ann")
    for name in ("bob-1", "bob-2", "bob-3"):
        submit(name, submitter="bob")
    assert list(claim_all(gpus)) == ["bob-1", "bob-2"]


def test_a_preempted_run_checkpoints_waits_and_goes_on(server, api, submit, gpus):
    low = submit("low", {"towers": 4})
    attempt = gpus.claim().start().train(3)
    high = submit("high", {"towers": 2}, priority=1)
    server.preempt()
    assert attempt.heartbeat() == "preempt"
    assert api.read(high)["state_reason"] == "waiting for low to checkpoint and stop on rig"
    assert gpus.claim() is None

    attempt.checkpoint().end("interrupted")
    assert api.read(low)["attempts"][0]["reason"].startswith("Preempted")
    claim_all(gpus)["high"].start().finish()
    resumed = gpus.claim().start()
    assert (resumed.job.name, resumed.step, resumed.heartbeat()) == ("low", 3, None)


def test_no_more_runs_are_preempted_than_needed_and_never_an_unwilling_one(server, submit, gpus):
    submit("unwilling", preemptible=False, priority=-9)
    submit("lowest", priority=-2), submit("low", priority=-1), submit("equal")
    running = claim_all(gpus)
    submit("needs-three", {"towers": 3}), submit("needs-one")
    for _ in range(2):
        server.preempt()
    assert [name for name, attempt in running.items() if attempt.heartbeat()] == ["lowest"]


def test_a_small_job_fills_a_gap_and_gives_way_once_that_helps(server, api, submit, gpus):
    submit("first", {"towers": 2})
    first = gpus.claim()
    submit("large", {"towers": 4})
    rigid = submit("rigid", preemptible=False)
    submit("small")
    (small,) = claim_all(gpus).values()
    server.preempt()
    assert (small.job.name, small.heartbeat()) == ("small", None)
    assert "may not fill the gap on rig while large waits" in api.read(rigid)["state_reason"]

    first.start().finish()
    server.preempt()
    assert small.heartbeat() == "preempt"
    assert gpus.claim() is None
    small.end("interrupted")
    assert list(claim_all(gpus)) == ["large"]


def test_every_queued_run_says_what_it_waits_for(api, submit, worker, gpus):
    submit("busy", {"device": "cpu"})
    worker.claim()
    submit("huge", {"towers": 8}), submit("next", {"device": "cpu"}), submit("ready")
    expected = {
        "huge": "needs 8 GPUs; the largest worker has 4",
        "next": "needs a CPU slot; worker is busy",
        "ready": "about to start on rig",
    }
    assert {job["name"]: job["reason"] for job in api.items("/queue")} == expected
    queued = api.items("/runs", state="queued")
    assert {run["name"]: run["state_reason"] for run in queued} == expected


def test_auto_waits_ten_minutes_for_a_gpu_worker_that_left(server, api, submit, worker, gpus):
    run = submit()
    gpus.check_out()
    server.skip(540)
    assert worker.claim() is None
    assert "rig is offline" in api.read(run)["state_reason"]
    server.skip(61)
    assert worker.claim().gpus == []
    assert api.column("/workers", "name") == ["worker"]


def test_after_a_long_outage_a_gpu_worker_has_time_to_come_back(server, submit, worker, gpus):
    submit()
    server.let_pass(1)
    server.skip(3600)
    server.let_pass(1)
    assert worker.claim() is None
    server.let_pass(31)
    assert worker.claim() is not None
