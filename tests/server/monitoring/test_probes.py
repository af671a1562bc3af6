"""`/readyz` tries the database and the store, and `/metrics` counts."""

import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.fake_worker import FakeWorker
from tests.support.server import Api, running_server
from tests.support.waiting import wait_for
from towerwatch_server.monitoring import readiness

READY = {"database": "ok", "storage": "ok"}


@pytest.fixture(autouse=True)
def uncached(monkeypatch):
    monkeypatch.setattr(readiness, "FRESH_SECONDS", 0)


def samples(server):
    text = server.api.get(f"{server.url}/metrics").raise_for_status().text
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_lost_storage_is_unready_and_only_the_log_says_where(server, root, logged):
    home, files = server.backend.settings.home, server.stored_files()
    assert root.read("/readyz") == READY
    assert server.stored_files() == files
    (home / "blobs").rename(home / "unmounted")
    assert root.read("/readyz", 503) == READY | {"storage": "failed"}
    assert str(home) in logged()[0]["message"]
    (home / "unmounted").rename(home / "blobs")
    assert root.read("/readyz") == READY


@pytest.mark.parametrize("part", READY)
def test_a_part_that_hangs_is_reported_and_tried_only_once(server, root, monkeypatch, part):
    backend, released, calls = server.backend, threading.Event(), []
    owner, name = (backend.db, "read") if part == "database" else (backend.store, "create")
    usual = getattr(owner, name)

    def hanging(*args):
        calls.append(args)
        released.wait()
        return usual(*args)

    monkeypatch.setattr(readiness, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(owner, name, hanging)
    try:
        assert [root.read("/readyz", 503)[part] for _ in range(3)] == ["timeout"] * 3
        assert wait_for(lambda: len(calls), "the check to begin") == 1
    finally:
        released.set()
    wait_for(lambda: root.get("/readyz").json() == READY, "readiness")


@pytest.mark.heavy
def test_without_its_database_a_server_is_unready_and_still_counts(tmp_path, postgres):
    url = postgres.create_database()
    with running_server(tmp_path, database=url) as server, Api(server.url, "") as root:
        assert root.read("/readyz") == READY
        assert samples(server)["towerwatch_jobs", "auto", "train", "queued"] == 0
        postgres.drop_database(url)
        assert root.read("/readyz", 503) == READY | {"database": "failed"}
        assert samples(server)["towerwatch_requests_total", "GET", "/readyz", "503"] == 1


def test_the_figures_give_the_queue_the_points_and_latency_by_route(server, root):
    api, worker = server.api, FakeWorker(server.url, token=server.token("worker"))
    worker.add_dataset(api)
    for _ in range(3):
        api.write("/runs", {"spec": {"dataset": "shapes"}})
    api.write("/runs", {"spec": {"dataset": "shapes", "device": "gpu"}})
    worker.claim().start().train(4)
    for _ in range(2):
        run = "/runs/" + api.write("/runs", {})["id"]
        api.log(run, "loss", [1, 2, 3], batch_id="once")
        api.log(run, "loss", [1, 2, 3], batch_id="once")

    found = samples(server)
    assert found["towerwatch_jobs", "auto", "train", "queued"] == 2
    assert found["towerwatch_jobs", "auto", "train", "running"] == 1
    assert found["towerwatch_jobs", "gpu", "train", "queued"] == 1
    assert found["towerwatch_jobs", "cpu", "import", "queued"] == 0
    assert found["towerwatch_workers_online",] == 1
    assert found["towerwatch_points_total",] == 4 + 2 * 3
    ingest = "POST", "/api/v1/runs/{id}/metrics"
    assert found["towerwatch_requests_total", *ingest, "200"] == 4
    assert found["towerwatch_request_seconds_count", *ingest] == 4
    assert found["towerwatch_request_seconds_sum", *ingest] > 0
    root.read("/metrics", 401)


def test_no_request_can_add_a_label_of_its_own(server):
    before = samples(server)
    for method, path in (("GET", "/odd1"), ("PURGE", "/runs"), ("GET", "/runs/odd2")):
        server.api.request(method, path)
    changed = dict(samples(server).items() - before.items())
    assert {key[1:] for key in changed if key[0] == "towerwatch_requests_total"} == {
        ("other", "other", "404"),
        ("other", "other", "405"),
        ("GET", "/api/v1/runs/{id}", "404"),
        ("GET", "/metrics", "200"),
    }
