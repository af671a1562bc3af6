"""What every command does before its own work: load, and read its options."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "flag", "number"),
    [
        ("worker", "--cache-gib", "inf"),
        ("worker", "--outbox-gib", "1e308"),
        ("server", "--lease-seconds", "inf"),
        ("up", "--trash-days", "inf"),
    ],
)
def test_a_number_that_is_no_size_and_no_time_is_refused(cli, tmp_path, command, flag, number):
    port = ["--port", 0] * (command != "worker")
    said = cli(command, flag, number, "--home", tmp_path / "home", *port, status=2).err
    assert flag in said
    assert "is not a number of at most 1,000,000,000" in said


@pytest.mark.heavy
def test_no_command_waits_for_a_library_that_only_some_need():
    program = "import sys, towerwatch_cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "PIL", "google.protobuf", "lark", "sqlalchemy", "fastapi"}
