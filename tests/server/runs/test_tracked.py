"""Runs that are trained elsewhere and report here."""

SILENCE = 45


def test_a_tracked_run_runs_at_once_and_ends_as_it_says(api, track):
    run = track(params={"model": {"depth": 50}, "sizes": [1, 2], "note": None})
    assert api.read(run)["state"] == "running"
    assert api.read(run)["params"] == {"model.depth": 50, "sizes": [1, 2], "note": None}
    ending = {"state": "failed", "reason": "ValueError: no data"}
    ended = api.write(f"{run}/finish", ending)
    assert (ended["state"], ended["state_reason"]) == ("failed", "ValueError: no data")
    assert api.write(f"{run}/finish", ending)["ended_at"] == ended["ended_at"]
    api.write(f"{run}/finish", {"state": "succeeded"}, 409)
    assert api.log(run, "test/accuracy", [0.9]) == 1
    assert api.read(run)["state"] == "failed"


def test_a_silent_run_is_lost_and_its_next_write_revives_it(server, api, track):
    silent, beating, logging = track(), track(), track()
    server.let_pass(SILENCE - 10)
    api.write(f"{beating}/heartbeat")
    api.log(logging, "loss", [1])
    server.let_pass(11)
    assert api.column("/runs", "state") == ["running", "running", "lost"]
    assert "45 seconds" in api.read(silent)["state_reason"]
    api.log(silent, "loss", [1])
    assert (api.read(silent)["state"], api.read(silent)["state_reason"]) == ("running", None)


def test_silence_while_the_server_was_down_is_forgiven(server, api, track):
    run = track()
    server.let_pass(1)
    server.skip(3600)
    server.let_pass(1)
    assert api.read(run)["state"] == "running"


def test_each_kind_of_run_refuses_the_others_calls(api, submit, track):
    queued, tracked = submit(), track()
    for action, body in (("metrics", {"series": []}), ("heartbeat", None), ("finish", None)):
        assert "Only its worker" in api.write(f"{queued}/{action}", body, 409)["detail"]
    for action in ("pause", "resume", "fork"):
        assert "tracked run" in api.write(f"{tracked}/{action}", expect=409)["detail"]
