"""The real process, short of memory and of file descriptors."""

import hashlib
import os
import re
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import cluster as clusters
from tests.support.cluster import Cluster
from tests.support.fake_worker import FakeWorker
from tests.support.memory import cap_memory, peak_mebibytes
from tests.support.relay import Relay
from tests.support.server import checked
from tests.support.waiting import wait_for
from towerwatch.api import Api
from towerwatch.wire.metrics import MetricsBatch, Points
from towerwatch.wire.runs import Finish, NewRun
from towerwatch_server.backend import open_backend
from towerwatch_server.db.places import SHARED
from towerwatch_server.runs import routes, submission, tracked
from towerwatch_server.settings import ServerSettings

pytestmark = pytest.mark.heavy

MEBIBYTE = 1 << 20


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        shell = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh"]
        patch.setattr(clusters, "TOWERWATCH", shell + clusters.TOWERWATCH)
        flags = ["--limit", "pixels=5M,voxels=7", "--limit", "file_bytes=1KiB"]
        started = Cluster(tmp_path_factory.mktemp("cramped"), *flags, "--lease-seconds", 600)
    with started:
        cap_memory(started.server.process.pid, 1024)
        yield started


def training(server):
    worker = FakeWorker(server.url)
    worker.add_dataset(server.api)
    server.api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 1}})
    return worker.claim()


def test_bodies_that_would_parse_to_gigabytes_are_refused(cramped):
    metrics = "/runs/" + cramped.api.write("/runs", {})["id"] + "/metrics"
    for path, body, words in (
        ("/runs", b"[" * 60 * MEBIBYTE, "json_depth"),
        ("/runs", b"[" + b"[]," * 20_000_000 + b"0]", "json_values"),
        (metrics, b"{" + b'"a":0,' * 10_000_000 + b'"a":0}', "json_fields"),
        (metrics, b'{"series":[' + b"0," * 2_000_000 + b"0]}", "series.0"),
        ("/runs", (b" " * MEBIBYTE for _ in range(200)), "body_bytes"),
    ):
        reply = cramped.api.post(path, content=body, headers={"Content-Type": "application/json"})
        assert (reply.is_client_error, words in reply.text) == (True, True), reply.text[:300]
    assert peak_mebibytes(cramped.server.process.pid) < 400


@pytest.mark.slow
def test_the_costliest_bodies_within_the_limits_are_answered_under_the_cap(cramped):
    metrics = "/runs/" + cramped.api.write("/runs", {})["id"] + "/metrics"
    unknown = b"{" + b",".join(b'"k%d":0' % n for n in range(249_000)) + b"}"
    for path, body in (
        ("/runs", unknown),
        (metrics, unknown),
        ("/runs", b"[" + b"[]," * 2_400_000 + b"0]"),
        (metrics, b'{"series":[{"name":"a","steps":[],"values":[' + b"0.5," * 4_900_000 + b"0]}]}"),
    ):
        checked(
            cramped.api.post(path, content=body, headers={"Content-Type": "application/json"}), 422
        )


def test_a_worker_gets_the_limits_and_is_heard_through_a_crowd(cramped, connect):
    attempt, url = training(cramped), cramped.url
    limits = attempt.limits
    assert (limits.pixels, limits.voxels, limits.file_bytes) == (5_000_000, 7, 1024)
    run = cramped.api.write("/runs", {})["id"]
    streams = [connect(url, f"GET /api/v1/runs/{run}/events") for _ in range(200)]
    assert sum(line.recv(12) == b"HTTP/1.1 200" for line in streams) == 192
    upload = ("POST /api/v1/uploads", "Content-Length: 9", "Expect: 100-continue")
    stalled = [connect(url, *upload) for _ in range(100)]
    assert sum(line.recv(12) == b"HTTP/1.1 100" for line in stalled) == 96
    assert "ulimit -n" in cramped.api.read("/runs", 503)["detail"]
    for probe in ("GET /healthz", "GET /readyz"):
        assert connect(url, probe).recv(12) == b"HTTP/1.1 200"
    silent = [connect(url) for _ in range(500)]

    assert attempt.heartbeat() is None
    assert FakeWorker(url, "newcomer").claim() is None
    assert cramped.server.process.num_fds() < 700
    for line in (*streams, *stalled, *silent):
        line.close()
    wait_for(lambda: cramped.api.get("/runs").is_success, "the server to have room")
    assert "Too many open files" not in cramped.server.output


def test_a_heartbeat_needs_none_of_the_threads_that_routes_share(server, monkeypatch, connect):
    attempt, held, go_on = training(server), [], threading.Event()
    monkeypatch.setattr(routes, "find_run", lambda *_: (held.append(1), go_on.wait(), 1 / 0))
    try:
        for _ in range(45):
            connect(server.url, "GET /api/v1/runs/a")
        # On PostgreSQL the other threads wait for these connections.
        places = SHARED if server.backend.settings.database else 40
        wait_for(lambda: len(held) == places, "every thread or connection to be taken")
        assert attempt.heartbeat() is None
    finally:
        go_on.set()


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_ten_thousand_runs_are_served_with_1024_descriptors(cramped):
    runs = []
    # Stored by the routes' own services, since 20,000 requests would take minutes.
    with open_backend(ServerSettings(cramped.folder / "server")) as backend:
        for start in range(0, 10_000, 100):
            with backend.db.write() as tx:
                for number in range(start, start + 100):
                    runs.append(submission.submit(tx, NewRun(project="many")))
                    points = Points(name="loss", steps=[1], values=[number])
                    tracked.log_metrics(tx, runs[-1], MetricsBatch(series=[points]))
                    tracked.finish(tx, runs[-1], Finish())
    for run in runs[::9]:  # More than there are descriptors, so a leak of one for each would show.
        checked(cramped.api.put(f"/runs/{run}/files/a", content=run))
        assert cramped.api.get(f"/runs/{run}/files/a").text == run
    listed = cramped.api.column("/runs", "summary", project="many", sort="metrics.loss", limit=1000)
    assert [summary["loss"]["last"] for summary in listed] == list(range(10_000))
    assert cramped.server.process.num_fds() < 200


@pytest.mark.parametrize("mebibytes", [48, pytest.param(800, marks=pytest.mark.slow)])
def test_a_large_file_goes_up_and_comes_down_across_a_dropped_connection(
    cramped, tmp_path, mebibytes
):
    path = "/runs/" + cramped.api.write("/runs", {})["id"] + "/files/large"
    pid, block, digest = cramped.server.process.pid, os.urandom(MEBIBYTE), hashlib.sha256()
    Path(f"/proc/{pid}/clear_refs").write_text("5")  # The peak starts afresh.
    before = peak_mebibytes(pid)

    def blocks():
        for number in range(mebibytes):
            digest.update(data := b"%8d" % number + block[8:])
            yield data
        cramped.api.read(path, 404)

    checked(cramped.api.put(path, content=blocks()))
    target, visible = tmp_path / "large", set()
    with Relay(cramped.url) as relay, closing(Api(relay.url)) as api:
        relay.cut_reply(b"/files/large", after=mebibytes * MEBIBYTE // 2)
        api.download(path, target, digest.hexdigest(), lambda _: visible.add(target.exists()))
    assert (target.stat().st_size, visible) == (mebibytes * MEBIBYTE, {False})
    assert int(re.search(rb"Range: bytes=(\d+)-", relay.requests[1])[1]) > 8 * MEBIBYTE
    assert peak_mebibytes(pid) - before < 24
    target.unlink()
