"""`towerwatch token`, and the other commands with a token."""

import json

import pytest

from tests.support.migrated import migrated_home
from tests.support.server import running_server
from towerwatch_server.access.gate import TRUSTED_SECONDS

pytestmark = pytest.mark.heavy


@pytest.fixture
def server(tmp_path):
    with running_server(migrated_home(tmp_path / "server"), auth=True) as started:
        yield started


def test_an_admin_makes_lists_and_revokes(cli, server, monkeypatch):
    assert "TOWERWATCH_TOKEN" in cli("token", "list", status=1).err
    monkeypatch.setenv("TOWERWATCH_TOKEN", server.token("admin") + "\n")

    token = cli("token", "create", "ada", "--role", "viewer").out.strip()
    cli("runs", "--token", token)
    assert "needs the role admin" in cli("token", "list", "--token", token, status=1).err
    assert cli("token", "list").out.splitlines()[1].split()[:2] == ["ada", "viewer"]
    assert "ASCII" in cli("token", "create", "a b", status=1).err

    cli("token", "revoke", "ada")
    assert "revoked" in cli("runs", "--token", token, status=1).err


def test_whoever_has_the_database_needs_no_token(cli, server):
    local = ("--local", "--home", server.backend.settings.home)
    token = cli("token", "create", "rescue", "--role", "admin", *local).out.strip()
    assert cli("token", "list", "--token", token).out == cli("token", "list", *local).out
    assert "There is a token named" in cli("token", "create", "rescue", *local, status=1).err

    cli("token", "revoke", "rescue", *local)
    server.skip(TRUSTED_SECONDS)
    cli("runs", "--token", token, status=1)
    assert json.loads(cli("token", "list", "--revoked", "--json", *local).out)[0]["revoked_at"]


def test_a_wrong_home_is_noticed(cli, tmp_path):
    local = ("--local", "--home", tmp_path / "misspelt")
    assert "holds no server's data" in cli("token", "list", *local, status=1).err
    assert "holds no server's data" in cli("token", "revoke", "ada", *local, status=1).err
    assert not (tmp_path / "misspelt").exists()
    assert "held no server's data" in cli("token", "create", "ada", *local).err
    assert "no server's data" not in cli("token", "create", "bob", *local).err


@pytest.mark.parametrize("flags", [("--home", "there"), ("--local", "--server", "there")])
def test_a_flag_for_the_other_way_is_not_ignored(cli, flags):
    assert f"{flags[-2]} has no use" in cli("token", "list", *flags, status=1).err


def test_a_mangled_token_is_not_repeated(cli):
    message = cli("runs", "--token", "tw_secret\u2026", status=1).err
    assert "no token has" in message
    assert "secret" not in message


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--allowed-host", "*.example.org"), ("--trusted-proxy", "nginx"), ("--root-path", "tw")],
)
def test_a_servers_names_and_proxies_are_checked(cli, flag, value):
    assert f"{flag} takes" in cli("server", flag, value, status=1).err
