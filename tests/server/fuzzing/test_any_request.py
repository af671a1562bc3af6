"""No request gets a 5xx, or a reply that the OpenAPI document does not describe."""

import os

import hypothesis.core
import numpy as np
import pytest
from fastapi.responses import HTMLResponse
from fastapi.sse import format_sse_event

from tests.server.fuzzing import records
from tests.server.fuzzing.fuzzer import Fuzzer, operations
from tests.support.fake_worker import FakeWorker
from tests.support.server import Api, running_server
from towerwatch.wire.limits import Limits
from towerwatch_server.http import downloads

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("fuzzing")]

SEED = int(os.environ.get("TOWERWATCH_TEST_SEED", "0"))
ONLY_WHEN_SOUND = {"PUT /api/worker/attempts/{attempt}/blobs/{sha256}"}
"""The body must have the hash in the path."""


@pytest.fixture
def fuzzer(tmp_path, database, monkeypatch):
    # Schemathesis silences it for the whole process, and other tests print their examples with it.
    printer = hypothesis.core.RepresentationPrinter
    monkeypatch.setattr(hypothesis.core, "RepresentationPrinter", printer)
    options = {"auth": True, "with_duties": False, "limits": Limits(failed_sign_ins=10**6)}
    with running_server(tmp_path, database=database, **options) as server:
        token = server.token("admin")
        worker = FakeWorker(server.url, token=token, cpu_slots=8, peer="here")
        partner = FakeWorker(server.url, "partner", token=token, peer="there")
        with worker.http, partner.http, Api(server.url, "/api/2.0", token) as mlflow:
            filled = records.fill(server.api, mlflow, worker, partner)
        made = Fuzzer(server, filled, records.restorer(server.backend))
        with made.session:
            yield made


def assert_no_fault(fuzzer):
    told = [f"{title}\n{story[:3000]}" for title, story in fuzzer.faults.items()]
    assert not told, "\n\n".join(told)
    assert operations().keys() - fuzzer.succeeded == set(), "sound.py lacks what these need"
    assert fuzzer.statuses >= {200, 201, 202, 204, 206, 304, 400, 404, 409, 416, 422}


def test_a_few_requests_to_each_operation(fuzzer, database):
    """To save time, three operations in four get only a sound request on PostgreSQL."""
    varied = list(operations())[:: 4 if database else 1]
    for label in operations():
        fuzzer.sample(label, SEED, count=3 if label in varied else 0)
    assert_no_fault(fuzzer)
    assert len(fuzzer.reached) > len(varied) / 2


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_many_requests_to_each_operation(fuzzer):
    for label in operations():
        fuzzer.explore(label, SEED)
    assert_no_fault(fuzzer)
    assert operations().keys() - fuzzer.reached <= ONLY_WHEN_SOUND


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_planted_faults_are_found(fuzzer, monkeypatch):
    timeless = np.array([(1, 0.5, np.nan)], [("step", "i8"), ("value", "f8"), ("time", "f8")])
    monkeypatch.setattr("towerwatch_server.metrics.routes.read_thinned", lambda *_: 1 / 0)
    monkeypatch.setattr("towerwatch_server.metrics.routes.read_blocks", lambda *_: [timeless])
    monkeypatch.setattr("towerwatch_server.logs.routes.respond", lambda *_: HTMLResponse())
    monkeypatch.setattr(downloads, "_headers", lambda *_: {"ETag": '"1"'})
    monkeypatch.setattr("towerwatch_server.events.routes.format_sse_event", _without_run)
    for view in ("series", "log", "epochs.csv", "events"):
        fuzzer.explore(f"GET /api/v1/runs/{{id}}/{view}", SEED)
    assert {fault.removeprefix("GET /api/v1/runs/{id}/") for fault in fuzzer.faults} >= {
        "series: Server error",
        "series: Response violates schema",
        "log: Undocumented Content-Type",
        "epochs.csv: Missing required response headers",
        "events: SSE event violates schema",
    }


def _without_run(data_str, **fields):
    return format_sse_event(data_str=data_str.replace('"run"', '"rum"'), **fields)
