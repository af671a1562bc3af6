"""The server as a whole: its duties, restarts, outages, prefix and imports."""

import subprocess
import sys

import numpy as np
import pytest

from tests.support.fake_worker import FakeWorker
from tests.support.server import running_server
from tests.support.waiting import wait_for
from towerwatch_server.serve import HttpServer

SPEC = {"spec": {"dataset": "shapes", "epochs": 2}}


def test_an_attempt_goes_on_across_a_restart(tmp_path, database):
    with running_server(tmp_path, database=database) as server:
        worker = FakeWorker(server.url)
        worker.add_dataset(server.api)
        run = f"/runs/{server.api.write('/runs', SPEC)['id']}"
        attempt = worker.claim().start().epoch(0.5)
    with running_server(tmp_path, database=database) as server:
        worker.http.base_url = f"{server.url}/api/worker"
        attempt.finish(0.4)
        assert server.api.read(f"{run}/series", name="train/loss")["steps"] == list(range(1, 9))
        assert [item["outcome"] for item in server.api.read(run)["attempts"]] == ["succeeded"]


@pytest.mark.heavy
def test_the_duties_preempt_rescue_and_reclaim_unaided(tmp_path):
    seconds = {"lease_seconds": 600, "silence_seconds": 600, "grace_seconds": 1}
    with running_server(tmp_path, **seconds) as server:
        api, worker = server.api, FakeWorker(server.url)
        worker.add_dataset(api)
        api.write("/runs", SPEC)
        attempt = worker.claim()
        attempt.put(b"never reported")
        api.write("/runs", SPEC | {"priority": 1})
        wait_for(lambda: attempt.heartbeat() == "preempt", "the preemption")

        def rescued():
            server.skip(10)
            return "running" not in api.column("/runs", "state")

        wait_for(rescued, "the rescue")
        wait_for(lambda: b"never reported" not in server.stored_files(), "the sweep")


def test_a_purge_gives_its_space_in_sqlite_back_to_the_disk(tmp_path):
    with running_server(tmp_path, with_duties=False) as server:
        file, api = tmp_path / "towerwatch.db", server.api
        run = f"/runs/{api.write('/runs', {})['id']}"
        api.log(run, "loss", np.random.default_rng(0).random(700_000).tolist())
        api.write(f"{run}/finish")
        assert file.stat().st_size > 4e6
        api.write(f"{run}?purge=true", method="DELETE")
        server.clean()
        assert sum(part.stat().st_size for part in tmp_path.glob("towerwatch.db*")) < 1e6


def test_behind_a_prefix_routes_streams_and_downloads_work_and_addresses_carry_it(tmp_path):
    # The requests are as a proxy passes them on: without the prefix.
    with running_server(tmp_path, root_path="/ml/") as server:
        api = server.api
        run = f"/runs/{api.write('/runs', {})['id']}"
        api.write(f"{run}/finish")
        assert "succeeded" in api.get(f"{run}/events").text
        assert api.get(f"{run}/epochs.csv").text.startswith("epoch,")
        assert api.read("/openapi.json")["servers"] == [{"url": "/ml"}]
        assert "in /ml/api/v1/openapi.json" in api.read("/nothing", 404)["detail"]


def test_a_signal_lets_streams_and_waiting_claims_go(tmp_path):
    with running_server(tmp_path) as server:
        run = f"/runs/{server.api.write('/runs', {})['id']}"
        with server.api.stream("GET", f"{run}/events") as reply:
            HttpServer(server.backend).handle_exit(15, None)
            assert b"lost" not in reply.read()
        worker = FakeWorker(server.url)
        worker.http.timeout = 30  # less than the wait
        assert worker.claim(wait=60) is None


@pytest.mark.heavy
def test_the_server_never_imports_tensorflow():
    program = """
import importlib, pkgutil, sys, towerwatch_server as package
for module in pkgutil.walk_packages(package.__path__, "towerwatch_server."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "towerwatch_server.insights.hdf5" in loaded
    assert not loaded & {"tensorflow", "keras", "towerwatch_worker"}
