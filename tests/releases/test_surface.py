"""A program that was written against any release still works. record.py tells how to add one."""

import json
import sys

import pytest

from tests.releases import compatibility, python_compatibility, surface, variables
from towerwatch import __main__ as client_alone


def test_routes_schemas_and_commands_only_grow(release):
    recorded = json.loads((release / "surface.json").read_bytes())
    assert compatibility.breaks(recorded, surface.today()) == []


def test_the_sync_of_a_client_alone_has_the_flags_of_the_command(release, monkeypatch, capsys):
    command = json.loads((release / "surface.json").read_bytes())["commands"]["sync"]
    flags = {name.split()[0] for name in command["properties"] if name.startswith("-")}
    monkeypatch.setattr(sys, "argv", ["towerwatch", "sync", "--help"])
    with pytest.raises(SystemExit):
        client_alone.main()
    assert {"--to"} <= flags <= set(capsys.readouterr().out.split())


def test_python_names_only_grow(release):
    recorded = (release / "python.txt").read_text(encoding="utf-8")
    assert python_compatibility.breaks(recorded, surface.python_stub()) == []


@pytest.mark.heavy
@pytest.mark.xdist_group("in_process")
def test_built_in_models_keep_their_variables(release):
    for sample in json.loads((release / "variables.json").read_bytes()):
        assert variables.variables_of(sample["model"], sample["input"]) == sample["variables"]
