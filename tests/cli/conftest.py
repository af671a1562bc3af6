"""Call the commands in this process, against a real server with a worker that trains nothing."""

import os
import sys
from dataclasses import dataclass
from functools import cache

import pytest
import typer.main

from tests.support.fake_worker import FakeWorker
from tests.support.migrated import migrated_home
from tests.support.server import running_server
from towerwatch_cli.main import main

_COMMANDS = cache(typer.main.get_command)
"""Typer would build them all again at each call, which takes longer than most commands do."""


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


@pytest.fixture
def server(tmp_path):
    with running_server(migrated_home(tmp_path / "server")) as started:
        yield started


@pytest.fixture
def worker(server):
    fake = FakeWorker(server.url)
    fake.add_dataset(server.api)
    return fake


@pytest.fixture
def cli(server, tmp_path, monkeypatch, capfd):
    for name in [name for name in os.environ if name.startswith("TOWERWATCH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TOWERWATCH_SERVER", server.url)
    monkeypatch.setattr(typer.main, "get_command", _COMMANDS)
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["towerwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        result = Result(ended.value.code, *capfd.readouterr())
        assert result.status == status, result
        return result

    return call


@pytest.fixture
def submit(cli, worker):
    """Queue a run of two epochs, and return its id."""
    return lambda *flags: cli(
        "submit", "--set=dataset=shapes", "--set=epochs=2", *flags
    ).out.strip()
