"""A script on a server that requires tokens."""

import os
import sys
import tempfile
from argparse import Namespace
from contextlib import closing

import pytest

import towerwatch
from tests.support.migrated import migrated_home
from tests.support.server import running_server
from towerwatch.api import Api
from towerwatch.connection import RefusedError
from towerwatch.tracking import leftovers
from towerwatch.tracking.spool import roots
from towerwatch.wire.base import Problem

pytestmark = pytest.mark.heavy


@pytest.fixture
def server(tmp_path):
    with running_server(
        migrated_home(tmp_path / "server"), auth=True, with_duties=False
    ) as started:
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


def test_a_token_among_params_and_tags_is_not_shown_to_all(server, api, spool, monkeypatch):
    token = server.token()
    monkeypatch.setattr(sys, "orig_argv", ["python", "train.py", "-t", token])
    with towerwatch.track(params=Namespace(login=[token]), token=token) as run:
        pass
    stored = api.read(f"/runs/{run.id}")
    assert stored["params"] == {"login": ["HIDDEN"]}
    assert stored["tags"]["command"] == "python train.py -t HIDDEN"


def test_an_upload_that_will_be_refused_is_not_sent(server):
    def content():
        yield pytest.fail("it was read")

    refusals = {None: "requires a token", "tw_0": "wrong", server.token("viewer"): "needs the role"}
    for token, words in refusals.items():
        with closing(Api(server.url, token)) as api, pytest.raises(RefusedError, match=words):
            api.upload("large.zip", content(), 1)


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


def test_what_is_told_to_wait_is_sent_again(server, api, monkeypatch):
    send, waits = Api.send, [Problem(title="Too Many Requests", status=429, detail="Wait.")]

    def throttled(self, method, path, **options):
        if path.endswith("/metrics") and waits:
            raise RefusedError(waits.pop())
        return send(self, method, path, **options)

    monkeypatch.setattr(Api, "send", throttled)
    with towerwatch.track(token=server.token()) as run:
        run.log({"loss": 7})
    assert not waits
    assert api.read(f"/runs/{run.id}/series", name="loss")["values"] == [7]


def test_a_spool_folder_that_another_user_has_made_is_not_trusted(tmp_path, monkeypatch):
    monkeypatch.delenv("TOWERWATCH_SPOOL")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (spare := roots()[-1]).mkdir()
    assert spare in roots()
    monkeypatch.setattr(os, "getuid", lambda: spare.stat().st_uid + 1)
    assert spare not in roots()
