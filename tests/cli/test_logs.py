"""Logs are JSON lines or text, and hold no secret."""

import json
import logging
import os
import pty
import socket
import subprocess
import sys
import traceback

import pytest

from tests.support.cluster import TOWERWATCH, Cluster, environment
from tests.support.fake_worker import FakeWorker
from tests.support.server import Api
from towerwatch_cli.logs import TextFormatter
from towerwatch_cli.parts import FIRST_TOKEN
from towerwatch_cli.redaction import without_secrets
from towerwatch_server.backend import open_backend
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"input_value='tw_{'ab' * 10}...', and more", "input_value='tw_***...', and more"),
        ("{'authorization': 'Bearer hunter2'}", "{'authorization': 'Bearer ***'}"),
        ("at postgresql://ada:hu/n@ter2@db:5432/x.", "at postgresql://ada:***@db:5432/x."),
        ("postgresql://db/x?password=hunter2&a=b", "postgresql://db/x?password=***&a=b"),
        ("user=ada password='hun\\' ter2' host=db", "user=ada password=*** host=db"),
        ("https://ada:hunter2@proxy/ml", "https://ada:***@proxy/ml"),
        ("http://gpu:8470/api/v1/datasets/digits@2", None),
        ("send `Authorization: Bearer TOKEN` for tw_baseline", None),
    ],
)
def test_secrets_are_taken_out_and_nothing_else(text, shown):
    assert without_secrets(text) == (shown or text)


def test_text_cannot_forge_an_entry_or_drive_the_terminal():
    fields = {"status": 404, "by": "a b\n", "route": None}
    record = logging.makeLogRecord(
        {"msg": "GET /\x1b[2J\n2026", "levelno": 30, "levelname": "WARNING", "fields": fields}
    )
    assert TextFormatter().format(record)[20:] == (
        'WARNING: GET /\\x1b[2J\n  2026 status=404 by="a b\\n"'
    )


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ada:hunter2@127.0.0.1:{port}/x",
        "postgresql://ada@127.0.0.1:{port}/x?password=hunter2",
        "postgresql://ada:a@hunter2@127.0.0.1:{port}/x",
        "postgresql://ada:hunter2/x",
        "mysql://ada:hunter2@127.0.0.1:{port}/x",
    ],
)
def test_an_error_at_start_does_not_show_the_databases_password(tmp_path, url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = url.format(port=closed.getsockname()[1])
        with pytest.raises(StartupError, match="database") as refusal:
            open_backend(ServerSettings(tmp_path, database=url)).__enter__()
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.heavy
def test_a_crash_is_an_entry_like_any_other():
    program = """
import threading, warnings
from towerwatch_cli.logs import LogSettings, start_logging
start_logging(LogSettings())
def crash():
    raise ValueError("tw_" + "a" * 64)
warnings.warn("tw_" + "a" * 64)
thread = threading.Thread(target=crash)
thread.start(), thread.join(), crash()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    levels = [json.loads(line)["level"] for line in done.stderr.splitlines()]
    assert (done.returncode, levels) == (1, ["warning", "critical", "critical"])
    assert done.stderr.count(b"tw_***") == 3


@pytest.mark.heavy
def test_a_real_server_logs_json_without_secrets_even_when_debugging(tmp_path, postgres):
    database = postgres.create_database().replace("@", ":hunter2@")
    with Cluster(tmp_path, "--auth", "--log-level", "debug", database=database) as cluster:
        api, token = cluster.api, cluster.token
        worker = FakeWorker(cluster.url, token=token)
        worker.add_dataset(api)
        cluster.submit({"dataset": "shapes"})
        attempt = worker.claim().start()
        with Api(cluster.url) as browser:
            browser.write("/session", {"token": token})
            (cookie,) = browser.cookies.values()
            for secret in (token, cookie, attempt.token):  # each where it does not belong
                browser.delete(f"/tokens/{secret}", headers={"X-Request-ID": secret})
                browser.get("/runs", params={secret: secret})
        postgres.drop_database(database)
        api.read("/runs", 503)
        cluster.server.says("failed, and will be tried again")
        lines = cluster.server.output.split("\n")[:-1]
    assert lines[0] == FIRST_TOKEN + token
    entries = [json.loads(line) for line in lines[3:]]
    assert {entry["level"] for entry in entries} == {"debug", "info", "error"}
    assert any("OperationalError" in entry.get("traceback", "") for entry in entries)
    for secret in (token[3:], cookie[3:], attempt.token[3:], "hunter2"):
        assert secret not in "".join(lines[1:])


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("flags", "start"),
    [([], b"20"), pytest.param(["--log-format=json"], b'{"time"', marks=pytest.mark.slow)],
)
def test_a_terminal_gets_text_unless_told_otherwise(tmp_path, server, flags, start):
    screen, terminal = pty.openpty()
    command = [*TOWERWATCH, "worker", "--home", tmp_path, "--server", server.url, *flags]
    with subprocess.Popen(command, stderr=terminal, env=environment()) as worker:
        os.close(terminal)
        with os.fdopen(screen, "rb") as shown:
            line = shown.readline()
        worker.kill()
    assert line.startswith(start)
    assert b"has its CPU" in line
