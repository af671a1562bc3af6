"""Cancel, pause and resume."""


def test_a_queued_run_is_paused_resumed_and_cancelled_at_once(api, submit, worker):
    run = submit()
    for action, state in (("pause", "paused"), ("pause", "paused"), ("resume", "queued")):
        assert api.write(f"{run}/{action}")["state"] == state
        assert bool(api.read("/queue")["items"]) == (state == "queued")
    assert api.write(f"{run}/cancel")["state"] == api.write(f"{run}/cancel")["state"] == "cancelled"
    assert worker.claim() is None
    api.write(f"{run}/resume", expect=409)


def test_a_running_run_is_paused_after_a_checkpoint_and_keeps_its_place(api, submit, worker):
    run = submit("first")
    attempt = worker.claim().start().train(3)
    assert api.write(f"{run}/pause")["state"] == "running"
    assert attempt.heartbeat() == "pause"
    attempt.checkpoint().end("interrupted")
    assert api.read(run)["state"] == "paused"
    assert worker.claim() is None

    submit("second")
    api.write(f"{run}/resume")
    resumed = worker.claim().start()
    assert (resumed.job.name, resumed.step, resumed.heartbeat()) == ("first", 3, None)


def test_a_pause_can_be_taken_back_even_once_the_worker_has_heard(api, submit, worker):
    run = submit()
    attempt = worker.claim().start()
    api.write(f"{run}/pause")
    assert api.write(f"{run}/resume")["state_reason"] is None
    assert attempt.heartbeat() is None
    attempt.end("interrupted")
    assert api.read(run)["state"] == "queued"


def test_a_cancel_cannot_be_taken_back_and_keeps_the_last_checkpoint(api, submit, worker):
    run = submit()
    attempt = worker.claim().start().train(3)
    api.write(f"{run}/pause"), api.write(f"{run}/cancel")
    api.write(f"{run}/pause", expect=409), api.write(f"{run}/resume", expect=409)
    assert attempt.heartbeat() == "cancel"
    attempt.checkpoint().end("interrupted")
    assert api.read(run)["state"] == "cancelled"
    assert api.column(f"{run}/checkpoints", "step") == [3]


def test_a_run_that_finishes_before_it_hears_of_a_cancel_has_succeeded(api, submit, worker):
    run = submit()
    attempt = worker.claim().start()
    api.write(f"{run}/cancel")
    attempt.finish()
    assert (api.read(run)["state"], api.read(run)["state_reason"]) == ("succeeded", None)
    api.write(f"{run}/cancel", expect=409)
    assert "fork it" in api.write(f"{run}/resume", expect=409)["detail"]


def test_a_run_that_stops_early_says_so(api, submit, worker):
    run = submit(spec={"early_stopping": {"patience": 1}})
    worker.claim().start().finish(0.5, 0.6)
    assert api.read(run)["state_reason"].startswith("Stopped early, after epoch 2")
