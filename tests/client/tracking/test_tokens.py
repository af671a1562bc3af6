"""A script on a server that requires tokens."""

import os
import tempfile

import pytest

import towerwatch
from tests.support.server import running_server
from towerwatch.tracking import leftovers
from towerwatch.tracking.spool import roots


@pytest.fixture
def server(tmp_path):
    with running_server(tmp_path / "server", auth=True, with_duties=False) as started:
        yield started


def test_a_run_is_the_tokens_which_is_kept_off_the_disk(server, api, spool):
    token = server.token(name="ada")
    with towerwatch.track(token=token) as run:
        run.log({"loss": 1})
        assert not any(token.encode() in file.read_bytes() for file in spool.glob("*/*.json"))
    with towerwatch.track(token=token, resume=run.id[:8]) as resumed:
        resumed.log({"loss": 2})

    assert api.read(f"/runs/{run.id}")["submitter"] == "ada"
    assert api.read(f"/runs/{run.id}/series", name="loss")["values"] == [1, 2]
    with towerwatch.Client(token=token) as client:
        assert [one.id for one in client.runs()] == [run.id]


def test_what_was_logged_with_a_revoked_token_waits_for_a_good_one(server, api, start_script):
    source = """
        run = towerwatch.track()
        print(run.id)
        input()
        run.log({"loss": 7})
    """
    process, run = start_script(source, TOWERWATCH_TOKEN=server.token(name="ada"))
    api.delete("/tokens/ada")
    _, said = process.communicate("\n")
    assert "has been revoked" in said

    leftovers.sync(None, None, server.token(name="ada"), print)
    assert api.read(f"{run}/series", name="loss")["values"] == [7]


def test_a_spool_folder_that_another_user_has_made_is_not_trusted(tmp_path, monkeypatch):
    monkeypatch.delenv("TOWERWATCH_SPOOL")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (spare := roots()[-1]).mkdir()
    assert spare in roots()
    monkeypatch.setattr(os, "getuid", lambda: spare.stat().st_uid + 1)
    assert spare not in roots()
