"""Trackio's own server, on SQLite with `TRACKIO_SQLITE_SYNCHRONOUS=FULL` and a write token.

By default it does not flush at each commit. Its other settings for SQLite (exclusive locking, a
persistent journal, memory mapping) make no write faster.

Points go to `/api/bulk_log` with log ids, a step to an entry, as its client sends them, but over a
connection that is kept alive. They have no times, as it takes none. A chart comes from
`/api/get_logs_batch`, and a whole series from `/api/get_metric_values`. Each run has a project, and
so a database, to itself. A script uses `Run.log` with `server_url`, and with no capture of its
console or its machine's load.

Trackio has no telemetry of its own. Sharing is off, and the Hugging Face library that it loads is
offline, with its telemetry off and an empty home.
"""

import os
import secrets
import socket
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from benchmarks.peers.connection import Connection
from benchmarks.peers.contender import Values, folder_bytes, require
from benchmarks.peers.environments import python_with
from benchmarks.peers.log_loop import Script
from benchmarks.peers.workload import LOSS, Block, in_parts
from tests.support.cluster import Service

_ITS_SETTINGS = ("TRACKIO_", "GRADIO_", "HF_", "SPACE_", "SYSTEM")
_SERVE = """
import trackio
trackio.show(host="127.0.0.1", server_port={port}, share=False, open_browser=False)
"""
_OPEN = """
import trackio
run_id = "{run}"
run = trackio.init(
    run_id, run_id, server_url="{url}", auto_log_gpu=False, auto_log_cpu=False,
    capture_console=False,
)
"""


class Trackio:
    version = "0.47.0"

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._python = folder, python_with("trackio", self.version)
        self._token = secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [self._python, "-P", "-u", "-c", _SERVE.format(port=port)]
        server = Service(command, folder / "server.log", self._environment("server"))
        stack.callback(server.end)
        server.says("launched at")
        self._url = f"http://127.0.0.1:{port}"
        connection = Connection(self._url, {"X-Trackio-Write-Token": self._token})
        self._http = stack.enter_context(closing(connection))

    def new_run(self) -> str:
        return secrets.token_hex(4)

    def write(self, run: str, block: Block) -> None:
        batch, rows = uuid.uuid4().hex[:24], zip(*block.values.values(), strict=True)
        logs = [
            {
                "project": run,
                "run": run,
                "metrics": dict(zip(block.values, row, strict=True)),
                "step": step,
                # Ids that rise are cheaper, to make and to index, than its client's random ones.
                "log_id": f"{step:08x}{batch}",
            }
            for step, row in zip(block.steps, rows, strict=True)
        ]
        self._call("bulk_log", logs=logs, hf_token=None)

    def read(self, run: str, name: str) -> Values:
        points = self._call("get_metric_values", project=run, run=run, metric_name=name)
        return [point["value"] for point in points]

    def store(self, block: Block) -> str:
        run = self.new_run()
        for part in in_parts(block, 20_000):
            self.write(run, part)
        return run

    def chart(self, run: str, name: str, points: int) -> Values:
        (found,) = self._call(
            "get_logs_batch", project=run, runs=[{"run": run}], max_points=points, scalar_only=True
        )
        return [entry[name] for entry in found["logs"]]

    def disk_bytes(self) -> int:
        return folder_bytes(self._folder / "server")

    def script(self) -> Script:
        opening = _OPEN.format(run=self.new_run(), url=self._url)
        call = "run.log({name: value}, step=step)"
        return Script(self._python, self._environment("script"), opening, call, "run.finish()")

    def logged(self, run: str) -> int:
        return len(self.read(run, LOSS))

    def _call(self, function: str, **arguments: object) -> Any:
        reply = self._http.post(f"/api/{function}", {"args": [], "kwargs": arguments})
        require(reply.get("error") is None, f"Trackio's {function} failed: {reply.get('error')}")
        return reply["data"]

    def _environment(self, part: str) -> dict[str, str]:
        return {
            **{key: text for key, text in os.environ.items() if not key.startswith(_ITS_SETTINGS)},
            "TRACKIO_DIR": str(self._folder / part),
            "TRACKIO_SQLITE_SYNCHRONOUS": "FULL",
            "TRACKIO_WRITE_TOKEN": self._token,
            "HF_HOME": str(self._folder / "hub"),
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
