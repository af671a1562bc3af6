"""Downloads from a hub on loopback, each in a process of its own, as a job's is."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "c0ffee" + "0" * 34
ANSWERS = {
    "lab/net": (200, {"X-Repo-Commit": COMMIT, "ETag": '"e1"'}),
    "lab/absent": (401, {"X-Error-Code": "RepoNotFound"}),
    "lab/pickled": (404, {"X-Error-Code": "EntryNotFound"}),
    "lab/gated": (403, {"X-Error-Code": "GatedRepo"}),
    "lab/unmirrored": (404, {}),
    "lab/busy": (503, {}),
}
SCRIPT = """
import sys, time
from towerwatch_worker.weights.hub import download
time.sleep = lambda seconds: None  # The library's waits between tries.
for model in sys.argv[1:]:
    try:
        file, commit = download(model)
        print(file.read_text(), commit)
    except Exception as error:
        print(type(error).__name__, error)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        status, headers = ANSWERS.get("/".join(self.path.split("/")[1:3]), (404, {}))
        self.send_response(status)
        for name, value in (headers | {"Content-Length": "7"}).items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"weights")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(hub, tmp_path):
    def run(*models, **variables):
        variables |= {
            "HF_HOME": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        }
        command = [sys.executable, "-c", SCRIPT, *models]
        done = subprocess.run(
            command,
            env={"PATH": os.environ["PATH"]} | variables,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout.splitlines()

    return run


@pytest.mark.heavy
def test_a_model_comes_with_its_commit_and_then_needs_no_hub(hub, download):
    assert download("lab/net") == [f"weights {COMMIT}"]
    # With telemetry on, the library would also ask for a list of programs to look out for.
    assert set(hub.requests) == {"/lab/net/resolve/main/model.safetensors"}

    hub.requests.clear()
    cached, other = download("lab/net", "lab/other", HF_HUB_OFFLINE="1")
    assert (cached, hub.requests) == (f"weights {COMMIT}", [])
    assert other.startswith("JobError lab/other is not in this worker's cache")


@pytest.mark.heavy
def test_only_a_hub_in_trouble_is_worth_another_attempt(download):
    expected = {
        "lab/absent": "JobError The hub has no model lab/absent",
        "lab/unmirrored": "JobError The hub has no model lab/unmirrored",
        "lab/a..b": "JobError The hub has no model lab/a..b",
        "lab/pickled": "JobError lab/pickled has no model.safetensors",
        "lab/gated": "JobError lab/gated is gated",
        "lab/busy": "RetryableError The hub cannot be reached",
    }
    for line, start in zip(download(*expected), expected.values(), strict=True):
        assert line.startswith(start)


@pytest.mark.heavy
def test_a_hub_that_is_down_is_worth_another_attempt(hub, download):
    hub.shutdown()
    hub.server_close()
    assert download("lab/net")[0].startswith("RetryableError The hub cannot be reached")
