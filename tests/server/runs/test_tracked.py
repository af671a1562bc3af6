"""Runs that are trained elsewhere and report here."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import running_server
from tests.support.waiting import wait_for
from towerwatch.wire.runs import NewRun
from towerwatch_server.runs import submission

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


def test_a_lost_run_takes_a_later_reason_and_has_no_end_once_it_is_back(api, track):
    run = track()
    api.write(f"{run}/finish", {"state": "lost"})
    ending = {"state": "lost", "reason": "No power.", "ended_at": "2030-01-01T00:00:00Z"}
    lost = api.write(f"{run}/finish", ending)
    back = api.write(f"{run}/heartbeat")
    assert (lost["state_reason"], back["state"], back["ended_at"]) == ("No power.", "running", None)


@pytest.mark.heavy
@pytest.mark.parametrize("server", ["postgres"], indirect=True)
def test_an_id_that_is_being_taken_at_that_moment_is_refused(server, api, postgres):
    new, url = NewRun(id="a" * 32), server.backend.settings.database
    with ThreadPoolExecutor(1) as pool, server.backend.db.write() as tx:
        submission.submit(tx, new)
        second = pool.submit(api.post, "/runs", json={"id": new.id})
        wait_for(lambda: postgres.blocked(url), "the second to wait for the first")
    assert second.result().status_code == 409


def test_silence_while_the_server_was_down_is_forgiven(server, api, track):
    run = track()
    server.let_pass(1)
    server.skip(3600)
    server.let_pass(1)
    assert api.read(run)["state"] == "running"


def test_an_outage_shorter_than_a_long_lease_is_forgiven_too(tmp_path):
    with running_server(tmp_path, with_duties=False, lease_seconds=600) as server:
        run = "/runs/" + server.api.write("/runs", {})["id"]
        server.let_pass(1)
        server.skip(100)
        server.let_pass(1)
        assert server.api.read(run)["state"] == "running"


def test_each_kind_of_run_refuses_the_others_calls(api, submit, track):
    queued, tracked = submit(), track()
    for action, body in (("metrics", {"series": []}), ("heartbeat", None), ("finish", None)):
        assert "Only its worker" in api.write(f"{queued}/{action}", body, 409)["detail"]
    for action in ("pause", "fork"):
        assert "tracked run" in api.write(f"{tracked}/{action}", expect=409)["detail"]


def test_params_are_merged_into_a_tracked_run_only(api, track, submit):
    run = track(params={"rate": 1, "model": {"depth": 2}})
    changed = api.write(run, {"params": {"rate": 0.5, "model": {"width": 3}}}, method="PATCH")
    assert changed["params"] == {"model.depth": 2, "model.width": 3, "rate": 0.5}
    assert api.patch(submit(), json={"params": {"epochs": 1}}).status_code == 422


def test_a_run_from_elsewhere_keeps_its_times_and_can_be_opened_again(api, track):
    today, run = track(), track(started_at="2020-01-01T01:00:00+01:00")
    assert [f"/runs/{one['id']}" for one in api.items("/runs", limit=1)] == [today, run]
    ended = api.write(f"{run}/finish", {"state": "failed", "ended_at": "2020-01-02T00:00:00Z"})
    times = [ended[name][:19] for name in ("created_at", "started_at", "ended_at")]
    assert times == ["2020-01-01T00:00:00", "2020-01-01T00:00:00", "2020-01-02T00:00:00"]
    reopened = api.write(f"{run}/resume")
    assert (reopened["state"], reopened["ended_at"]) == ("running", None)
    assert api.write(f"{run}/finish")["state"] == "succeeded"


def test_a_run_may_ask_for_a_longer_silence(server, api, track):
    runs = [track(), track(silence_seconds=90)]
    for states in (["lost", "running"], ["lost", "lost"]):
        server.let_pass(50)
        assert [api.read(run)["state"] for run in runs] == states
    assert "90 seconds" in api.read(runs[1])["state_reason"]
