"""Tokens, leases, rescue and the cap on attempts."""

import hashlib

import pytest

from towerwatch.wire.metrics import Points
from towerwatch.wire.protocol import LogText
from towerwatch.wire.reports import Metrics, Outcome

LEASE, CAP = 30, 5


def statuses_of_every_call(attempt):
    point = Metrics(step=99, epoch=9, series=[Points(name="late", steps=[99], values=[1])])
    replies = [
        attempt.request("POST", "/heartbeat", json={"system": {"system/late": 1}}),
        attempt.request("PUT", f"/blobs/{hashlib.sha256(b'late').hexdigest()}", content=b"late"),
        attempt.request("GET", f"/blobs/{attempt.job.dataset.index.sha256}"),
        attempt.deliver(point),
        attempt.deliver(log=LogText(start=0, end=4, text="late")),
        attempt.deliver(Outcome(outcome="succeeded")),
    ]
    return {reply.status_code for reply in replies}


def test_a_worker_woken_after_its_lease_can_write_nothing(server, api, submit, worker, hire):
    run = submit()
    frozen = worker.claim().start().train(2)
    checkpoint = frozen.checkpoint_report()
    server.let_pass(LEASE + 1)
    heir = hire("heir").claim()
    before = api.read(run), api.get(f"{run}/log").text, server.stored_files()

    assert statuses_of_every_call(frozen) == {409}
    assert frozen.deliver(checkpoint).status_code == 409
    frozen.id = heir.id
    assert statuses_of_every_call(frozen) == {409}

    assert (api.read(run), api.get(f"{run}/log").text, server.stored_files()) == before
    assert api.column(f"{run}/checkpoints", "id") == []


def test_an_upload_that_outlasts_the_lease_is_refused(server, submit, worker):
    submit()
    attempt = worker.claim()

    def slowly():
        yield b"la"
        server.let_pass(LEASE + 1)
        yield b"te"

    path = f"/blobs/{hashlib.sha256(b'late').hexdigest()}"
    assert attempt.request("PUT", path, content=slowly()).status_code == 409
    server.clean()
    assert b"late" not in server.stored_files()


def test_a_silent_workers_run_goes_on_from_its_last_checkpoint(server, api, submit, worker, hire):
    run = submit()
    worker.claim().start().epoch(0.5).train(6).checkpoint().train(7)
    server.let_pass(LEASE - 10)
    assert api.read(run)["state"] == "running"
    server.let_pass(11)

    heir = hire("heir").claim().start()
    assert heir.step == api.read(run)["step"] == 6
    first, second = api.read(run)["attempts"]
    assert (first["outcome"], second["start_step"]) == ("expired", 6)
    assert "silent for 30 seconds" in first["reason"]
    heir.finish()
    assert api.read(run)["state"] == "succeeded"


def test_heartbeats_keep_the_lease_and_carry_system_readings(server, api, submit, worker):
    run = submit()
    attempt = worker.claim().start().train(3)
    for reading in (10, 20, 30):
        server.let_pass(LEASE / 2)
        assert attempt.heartbeat(**{"system/cpu": reading}) is None
    series = api.read(f"{run}/series", name="system/cpu")
    assert (series["steps"], series["values"]) == ([3, 3, 3], [10, 20, 30])


def test_the_servers_own_absence_buys_workers_one_more_lease(server, api, submit, worker):
    run = submit()
    worker.claim()
    server.let_pass(1)
    server.skip(3600)
    server.let_pass(LEASE - 10)
    assert api.read(run)["state"] == "running"
    server.let_pass(11)
    assert api.read(run)["state"] == "queued"


@pytest.mark.parametrize("reason", ["Out of memory.", None])
def test_a_job_that_keeps_dying_fails_with_the_reason(api, submit, worker, reason):
    run = submit()
    for _ in range(CAP):
        # The trial checkpoint at step 0 is no progress.
        worker.claim().start().checkpoint().end("crashed", reason)
    assert worker.claim() is None
    failed = api.read(run)
    assert failed["state"] == "failed"
    assert failed["state_reason"].startswith(reason or "The job crashed.")
    assert f"{CAP} attempts" in failed["state_reason"]


def test_a_new_checkpoint_starts_the_count_again_and_interruptions_are_free(api, submit, worker):
    run = submit()
    for _ in range(CAP - 1):
        worker.claim().end("crashed", "Killed.")
    worker.claim().start().train(1).checkpoint().end("crashed", "Killed.")
    for _ in range(CAP - 1):
        worker.claim().end("crashed", "Killed.")
        worker.claim().end("interrupted")
    assert api.read(run)["state"] == "queued"
    worker.claim().end("crashed", "Killed.")
    assert api.read(run)["state"] == "failed"


def test_an_error_that_would_only_repeat_is_not_retried(api, submit, worker):
    run = submit()
    worker.claim().end("failed", "The loss is nan at step 3.\0")
    assert worker.claim() is None
    assert api.read(run)["state_reason"] == "The loss is nan at step 3.\\x00"
    assert "nan at step 3" in api.get(f"{run}/log").text


@pytest.mark.parametrize(("action", "state"), [("cancel", "cancelled"), ("pause", "paused")])
@pytest.mark.parametrize("death", ["crash", "silence"])
def test_a_request_to_stop_beats_a_retry(server, api, submit, worker, action, state, death):
    run = submit()
    attempt = worker.claim()
    api.write(f"{run}/{action}")
    if death == "crash":
        attempt.end("crashed", "Killed.")
    else:
        server.let_pass(LEASE + 1)
    assert worker.claim() is None
    assert api.read(run)["state"] == state
