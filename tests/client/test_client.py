"""`towerwatch.Client` against a real server, with a worker that only reports."""

import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest

import towerwatch
from tests.support.fake_worker import FakeWorker
from tests.support.relay import Relay
from tests.support.server import running_server
from towerwatch import api
from towerwatch.connection import UnreachableError


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server"), with_duties=False) as started:
        yield started


@pytest.fixture(scope="module")
def worker(server):
    fake = FakeWorker(server.url)
    fake.add_dataset(server.api)
    return fake


@pytest.fixture
def client(server):
    with towerwatch.Client(server.url) as opened:
        yield opened


def test_submit_wait_stream_and_download(client, server, worker, tmp_path):
    run = client.submit({"dataset": "shapes", "epochs": np.int64(3)}, name="mine", tags={"fold": 1})
    assert (run.state, run.tags, run.params["epochs"]) == ("queued", {"fold": "1"}, 3)
    with pytest.raises(TimeoutError, match="mine is queued"):
        run.wait(0)
    worker.claim().start().finish(0.5, 0.2, 0.4)

    model = run.wait().download_best(f"{tmp_path}/new/")
    best = f"/runs/{run.id}/checkpoints/best"
    assert model.read_bytes() == server.api.get(f"{best}/model.keras").content
    card = json.loads((tmp_path / "new/model.card.json").read_text())
    assert card == server.api.read(f"{best}/card.json")
    assert (run.best["val/loss"], run.metrics["val/loss"]) == (0.2, 0.4)
    states = [event["state"] for event in run.events() if event["event"] == "state"]
    assert (states[0], states[-1]) == ("queued", "succeeded")


def test_a_run_that_does_not_succeed_says_why(client, server, worker, caplog):
    run = client.submit({"dataset": "shapes"})
    worker.claim().end("failed", "The loss is NaN.")
    with Relay(server.url) as relay, towerwatch.Client(relay.url) as flaky:
        same = flaky.run(run.id[:10])
        relay.cut_reply(b"GET ")
        with pytest.raises(towerwatch.TowerwatchError, match=r"is failed\. The loss is NaN"):
            same.wait()
    assert "Trying again" in caplog.text
    assert client.submit({"dataset": "shapes"}).cancel().wait(check=False).state == "cancelled"
    with pytest.raises(towerwatch.TowerwatchError, match="Did you mean 'epochs'"):
        client.submit({"dataset": "shapes", "epoks": 1})
    own = {"name": "plugin", "plugin": "mine", "options": {"clip": [0, np.float32("inf")]}}
    with pytest.raises(towerwatch.TowerwatchError, match=r"options\.clip\.1: expected a finite"):
        client.submit({"dataset": "shapes", "model": own})


def test_a_refusal_can_cross_from_a_pools_process(client):
    with pytest.raises(towerwatch.TowerwatchError) as refusal:
        client.run("0" * 32)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


def test_a_retry_is_silent(caplog):
    for attempt in api._retries():
        with attempt:
            if attempt.num == 1:
                raise UnreachableError("It is away.")
    assert (attempt.num, caplog.text) == (2, "")


def test_queries_and_series(client, server):
    for seed in range(3):
        made = server.api.write("/runs", {"project": "sweep", "params": {"seed": seed}})
        server.api.log(f"/runs/{made['id']}", "loss", [math.nan, math.inf, seed])
    found = client.runs("sweep", state="running", filter="metrics.loss > 0", sort="metrics.loss")
    assert [run.params["seed"] for run in found] == [1, 2]
    assert len(client.runs("sweep", limit=2)) == 2
    steps, values, times = found[1].series("loss")
    assert (steps.dtype, steps.tolist(), times.shape) == (np.int64, [1, 2, 3], (3,))
    np.testing.assert_array_equal(values, [math.nan, math.inf, 2])
    assert found[1].series("loss", max_points=1).steps.tolist() == [3]
    with pytest.raises(towerwatch.TowerwatchError, match="no file 'x'"):
        found[1].download_file("x")


def test_the_import_loads_nothing_until_a_name_is_used():
    source = "import sys, towerwatch; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert not {"tensorflow", "keras", "numpy", "httpx", "pydantic", "towerwatch_server"} & {
        *loaded
    }
    assert all(getattr(towerwatch, name).__doc__ for name in towerwatch.__all__)
