"""Each reply has an id, and the log tells who changed what and what failed."""

import re
import time
from types import SimpleNamespace

import httpx
import pytest

from tests.support.fake_worker import FakeWorker
from tests.support.server import Api
from towerwatch_server.blobs.folder import FolderStore
from towerwatch_server.metrics import summaries
from towerwatch_server.monitoring import request_log
from towerwatch_server.monitoring.request_log import FAILURES_A_MINUTE


def test_every_reply_has_an_id_and_a_sane_one_is_kept(root):
    replies = [root.get("/healthz"), root.get("/x"), root.get("/", headers={"Host": "foreign"})]
    assert [reply.status_code for reply in replies] == [200, 401, 403]
    assert len({reply.headers["x-request-id"] for reply in replies}) == 3

    def id_for(given):
        return root.get("/healthz", headers={"X-Request-ID": given}).headers["x-request-id"]

    assert id_for("Root=1-67891233-abc") == "Root=1-67891233-abc"
    for given in ("two words", "x" * 129, "<b>", b"\xff"):
        assert re.fullmatch("[0-9a-f]{16}", id_for(given))


def test_changes_are_logged_with_their_author_and_the_routine_is_not(server, logged):
    worker = FakeWorker(server.url, token=server.token("worker", "box"))
    with Api(server.url, token=server.token("member", "ada")) as api, worker.http:
        worker.add_dataset(api)
        run = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes"}})["id"]
        tracked = "/runs/" + api.write("/runs", {})["id"]
        before = len(logged())

        worker.claim().start().epoch(0.5).heartbeat()
        api.log(tracked, "loss", [1])
        api.write(f"{tracked}/heartbeat")
        api.put(f"{tracked}/files/a.txt", content=b"a").raise_for_status()
        api.read(run)
        api.write("/series/names", {"runs": [run[6:]]})
        assert len(logged()) == before

        reply = api.delete(f"{run}?purge=true")
        api.write("/tokens/box", None, 403, "DELETE")
    created, *_, gone, purged, refused = logged()
    assert created.items() >= {"by": "root", "name": "box", "role": "worker"}.items()
    assert gone["request_id"] == purged["request_id"] == reply.headers["x-request-id"]
    assert purged["message"] == f"DELETE /api/v1{run}"
    assert (purged["by"], purged["from"], purged["query"]) == ("ada", "127.0.0.1", "purge=true")
    assert (refused["level"], refused["by"], refused["status"]) == ("warning", "ada", 403)
    assert refused["route"] == "/api/v1/tokens/{name}"
    assert "needs the role admin" in refused["detail"]


def test_a_bug_is_logged_under_the_id_that_its_reply_names(server, logged, monkeypatch):
    run = "/runs/" + server.api.write("/runs", {})["id"]
    token = server.api.headers["Authorization"].split()[1]

    def absorb(*_):
        raise RuntimeError(f"it quotes {token}")

    def points_counted():
        return re.findall("points_total [0-9.]+", server.api.get(f"{server.url}/metrics").text)[0]

    before = points_counted()
    monkeypatch.setattr(summaries, "absorb", absorb)
    batch = {"series": [{"name": "loss", "steps": [1], "values": [1]}]}
    problems = [
        server.api.write(f"{run}/metrics", batch, 500) for _ in range(FAILURES_A_MINUTE + 1)
    ]
    entries = [entry for entry in logged() if entry["level"] == "error"]
    for problem, entry in zip(problems, entries, strict=True):
        assert problem["request_id"] == entry["request_id"]
        assert problem["request_id"] in problem["detail"]
        assert entry["traceback"].endswith("RuntimeError: it quotes tw_***")
    assert points_counted() == before


def test_a_reply_that_breaks_off_is_logged_and_does_not_look_whole(server, logged, monkeypatch):
    run = "/runs/" + server.api.write("/runs", {})["id"]
    server.api.put(f"{run}/files/a.txt", content=b"abc")

    def read(*_):
        yield b"a"
        raise RuntimeError("the disk has gone")

    monkeypatch.setattr(FolderStore, "read", read)
    with pytest.raises(httpx.RemoteProtocolError):
        server.api.get(f"{run}/files/a.txt")
    (entry,) = [entry for entry in logged() if "traceback" in entry]
    assert "broke off" in entry["message"]
    assert "the disk has gone" in entry["traceback"]


def test_a_failure_that_repeats_does_not_flood_the_log_or_hide_another(
    server, root, logged, monkeypatch
):
    for _ in range(3 * FAILURES_A_MINUTE):
        root.read("/api/v1/runs", 401)
    server.api.read("/runs/none", 404)
    assert [entry["status"] for entry in logged()] == [401] * FAILURES_A_MINUTE + [404]

    a_minute_on = SimpleNamespace(monotonic=lambda: time.monotonic() + 61)
    monkeypatch.setattr(request_log, "time", a_minute_on)
    root.read("/api/v1/runs", 401)
    assert logged()[-1]["omitted"] == 2 * FAILURES_A_MINUTE
