"""One server for these tests, a spool for each, and scripts as real processes."""

import os
import subprocess
import sys
import textwrap

import pytest

from tests.support.cluster import environment
from tests.support.server import running_server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server"), with_duties=False) as started:
        yield started


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture(autouse=True)
def spool(tmp_path, server, monkeypatch):
    monkeypatch.setenv("TOWERWATCH_SERVER", server.url)
    monkeypatch.setenv("TOWERWATCH_SPOOL", str(tmp_path / "spool"))
    return tmp_path / "spool"


@pytest.fixture
def start_script(tmp_path, spool):
    """Gives the process and its run's path. The script prints the id once it is under way."""
    started = []

    def start(source, *arguments, **variables):
        script = tmp_path / f"script{len(started)}.py"
        script.write_text("import os, signal, sys, time, towerwatch\n" + textwrap.dedent(source))
        own = {name: os.environ[name] for name in ("TOWERWATCH_SERVER", "TOWERWATCH_SPOOL")}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command, env = [sys.executable, "-u", script, *arguments], environment(**own | variables)
        started.append(process := subprocess.Popen(command, env=env, text=True, **pipes))
        run = process.stdout.readline().strip()
        assert run, process.stderr.read()
        return process, f"/runs/{run}"

    yield start
    for process in started:
        with process:
            process.kill()
