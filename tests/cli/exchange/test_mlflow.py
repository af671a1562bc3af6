"""`towerwatch import mlflow`, against MLflow's own server and against one that misbehaves."""

import base64
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import stamina

from tests.support.mlflow_server import mlflow_environment, running_mlflow
from towerwatch.api import file_route
from towerwatch_cli.exchange import mlflow_runs
from towerwatch_server.access.secrets import new_secret

READY = os.environ.get("TOWERWATCH_TEST_MLFLOW_VENV")
FILL = """
import math, pathlib
from mlflow import MlflowClient
from mlflow.entities import Metric

client, T = MlflowClient(), 1_700_000_000_000
sweep = client.create_experiment("sweep")
parent = client.create_run(sweep, T + 500, {"mlflow.note.content": "why"}, "parent").info.run_id
tags = {"mlflow.parentRunId": parent, "mlflow.user": "ada", "team": "视觉"}
child = client.create_run(sweep, T, tags, "child").info.run_id
client.log_param(child, "optimizer.lr", 0.01)
values = [(0, 0.0), (1, math.nan), (1, 0.1), (2, math.inf), (-5, -math.inf), (2**40, 1e-300)]
client.log_batch(child, [Metric("val/loss", v, T + n, s) for n, (s, v) in enumerate(values)])
client.log_text(child, "deep", "a/b c/d+é.txt")
client.log_text(child, "", "empty.txt")
model = client.create_logged_model(sweep, "net", source_run_id=child).model_id
pathlib.Path("model/data").mkdir(parents=True)
pathlib.Path("model/data/weights.bin").write_bytes(bytes(range(256)) * 5000)
client.log_model_artifacts(model, "model")
client.set_terminated(child, "FAILED", T + 9000)
client.set_terminated(parent, "FINISHED", T + 9500)
client.delete_run(client.create_run(sweep, run_name="deleted").info.run_id)
live = client.create_run("0", T, run_name="live").info.run_id
client.log_metric(live, "loss", 1, T, 0)
client.log_text(live, "one", "note.txt")
print(live, model)
"""
GO_ON = """
import sys
from mlflow import MlflowClient

client, live, T = MlflowClient(), sys.argv[1], 1_700_000_000_000
client.log_metric(live, "loss", 2, T - 1, 0)
client.log_param(live, "late", "yes")
client.log_text(live, "two", "note.txt")
client.set_terminated(live, "KILLED", T + 1000)
"""


@pytest.mark.slow
def test_a_real_server_is_copied_and_then_caught_up_with(
    cli, imported, server, stored, tmp_path, monkeypatch
):
    if READY:  # The `cli` fixture clears our variables.
        monkeypatch.setenv("TOWERWATCH_TEST_MLFLOW_VENV", READY)
    monkeypatch.setattr(mlflow_runs, "PAGE_RUNS", 1)
    monkeypatch.setattr(mlflow_runs, "PAGE_POINTS", 2)

    def content(run, name):
        return server.api.get(file_route(run["id"], name)).raise_for_status().content

    with running_mlflow(tmp_path / "mlflow") as url:

        def script(*arguments):
            command = [sys.executable, "-c", *arguments]
            return subprocess.check_output(command, env=mlflow_environment(url), text=True)

        live_id, model = script(FILL).splitlines()[-1].split()
        refusal = cli("import", "mlflow", url, "--experiment=swep", status=1).err
        assert "It has: Default, sweep." in refusal
        bare = imported("mlflow", url, "--experiment=sweep", "--no-files")
        assert [(run["name"], run["files"]) for run in bare] == [("parent", 0), ("child", 0)]
        copied = {run["name"]: run for run in imported("mlflow", f"{url}/#/experiments/1")}
        assert copied.keys() == {"parent", "child", "live"}
        parent, child, live = (
            server.api.read(f"/runs/{copied[name]['id']}") for name in ("parent", "child", "live")
        )
        assert (parent["state"], parent["notes"]) == ("succeeded", "why")
        assert (live["state"], live["project"]) == ("running", "default")
        expected = {
            "project": "sweep", "group": "parent", "state": "failed", "submitter": "ada",
            "params": {"optimizer.lr": "0.01"},
            "started_at": "2023-11-14T22:13:20Z", "ended_at": "2023-11-14T22:13:29Z",
        }  # fmt: skip
        assert {field: child[field] for field in expected} == expected
        assert child["tags"].items() >= {"mlflow.parentRunId": parent["id"], "team": "视觉"}.items()
        assert stored(child)["val/loss"] == [
            (-5, "-Infinity"), (0, 0), (1, "NaN"), (1, 0.1), (2, "Infinity"), (2**40, 1e-300),
        ]  # fmt: skip
        assert stored(child, ["times"])["val/loss"][0] == (1_700_000_000.004,)
        assert (content(child, "a/b c/d+é.txt"), content(child, "empty.txt")) == (b"deep", b"")
        weights = content(child, f"logged-models/net/{model}/data/weights.bin")
        assert weights == bytes(range(256)) * 5000
        assert {run["result"] for run in imported("mlflow", url)} == {"unchanged"}

        script(GO_ON, live_id)
        [caught] = imported("mlflow", url.replace("127.0.0.1", "localhost"), "--experiment=Default")
        assert (caught["id"], caught["points"], caught["files"]) == (live["id"], 1, 1)
        live = server.api.read(f"/runs/{live['id']}")
        assert (live["state"], live["params"]) == ("cancelled", {"late": "yes"})
        assert (stored(live), content(live, "note.txt")) == ({"loss": [(0, 1), (0, 2)]}, b"two")


class Guarded(BaseHTTPRequestHandler):
    """An MLflow 2 that wants credentials, is busy once, and cannot serve all that it lists."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.reply(urlsplit(self.path))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def do_POST(self):
        self.do_GET()

    def reply(self, url):
        if not self.headers["Authorization"]:
            return 401, {"message": "Who are you?"}
        self.server.credentials.append(self.headers["Authorization"])
        if len(self.server.credentials) == 1:
            return 503, {}
        if url.path == "/get-artifact":
            lost = dict(parse_qsl(url.query))["path"] == "lost"
            return (500, {"message": "No access to the bucket"}) if lost else (200, "content")
        replies = {
            "experiments/search": {"experiments": [{"experiment_id": "1", "name": "e"}]},
            "runs/search": {"runs": [{"info": {"run_id": "abc", "status": "FINISHED"}}]},
            "artifacts/list": {"files": [{"path": name} for name in ("../up", "lost", "good")]},
        }
        name = url.path.removeprefix("/api/2.0/mlflow/")
        return (200, replies[name]) if name in replies else (404, "Not Found")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def guarded(monkeypatch):
    for name in ("TOKEN", "USERNAME", "PASSWORD"):
        monkeypatch.delenv(f"MLFLOW_TRACKING_{name}", raising=False)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Guarded) as http,
        stamina.set_testing(True, attempts=2),
    ):
        http.credentials = []
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def test_a_token_of_ours_goes_only_to_the_server_that_it_is_for(cli, server, guarded, monkeypatch):
    url, token = f"http://127.0.0.1:{guarded.server_port}", new_secret()
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", token)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
    assert "answered 401" in cli("import", "mlflow", url, status=1).err
    assert f"Bearer {token}" not in guarded.credentials

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{url}/")
    cli("import", "mlflow", url, status=1)
    assert f"Bearer {token}" in guarded.credentials


@pytest.mark.heavy
def test_credentials_are_sent_but_not_kept_and_failures_are_named(
    cli, imported, server, guarded, monkeypatch
):
    host = f"127.0.0.1:{guarded.server_port}"
    assert "Set MLFLOW_TRACKING_TOKEN" in cli("import", "mlflow", host, status=1).err
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "token")
    [run] = imported("mlflow", host, "--project=old", status=1)
    assert set(guarded.credentials) == {"Bearer token"}
    assert (run["files"], run["failures"]) == (1, 2)
    assert "No access to the bucket" in run["remarks"][1]
    assert server.api.column(f"/runs/{run['id']}/files", "name") == ["good"]

    imported("mlflow", f"http://ada:secret@{host}", status=1)
    assert guarded.credentials[-1] == f"Basic {base64.b64encode(b'ada:secret').decode()}"
    [kept] = server.api.items("/runs")
    assert (kept["project"], kept["state"]) == ("old", "succeeded")
    assert "secret" not in json.dumps(kept)

    for address, cause in (
        ("sqlite:///mlflow.db", "--backend-store-uri"),
        (f"{host}/elsewhere", "is not a server of MLflow"),
        (server.url.replace("127.0.0.1", "localhost"), "would be copied to"),
    ):
        assert cause in cli("import", "mlflow", address, status=1).err
