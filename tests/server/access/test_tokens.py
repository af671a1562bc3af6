"""Making, using and revoking tokens."""

import pytest
import sqlalchemy as sa

from towerwatch.wire.limits import Limits
from towerwatch_server.access import tokens
from towerwatch_server.access.failures import WINDOW_SECONDS, Failures
from towerwatch_server.access.gate import TRUSTED_SECONDS
from towerwatch_server.db.schema import metadata
from towerwatch_server.errors import TooManyError


def test_a_secret_is_shown_once_and_stored_nowhere(server, api, client):
    reply = api.post("/tokens", json={"name": "ada"})
    secret = reply.json()["token"]
    assert reply.headers["cache-control"] == "no-store"
    browser = client()
    browser.write("/session", {"token": secret})

    assert secret not in api.get("/tokens").text
    with server.backend.db.read() as tx:
        stored = repr([tx.all(table.select()) for table in metadata.sorted_tables])
    assert "'ada'" in stored
    assert not any(one[3:] in stored for one in (secret, *browser.cookies.values()))


def test_the_list_says_who_made_each_and_when_it_was_used(server, api, client):
    used, _ = server.token("viewer", "ada"), server.token("worker", "box")
    client(used).read("/runs")
    listed = [
        (one["name"], one["role"], one["created_by"], bool(one["last_used_at"]))
        for one in api.items("/tokens", limit=1)
    ]
    assert listed == [
        ("ada", "viewer", "root", True),
        ("box", "worker", "root", False),
        ("root", "admin", None, True),
    ]


def test_a_revoked_token_is_refused_at_once_and_its_name_is_free(server, api, client):
    old = client(server.token(name="ada"))
    old.read("/runs")
    api.write("/tokens", {"name": "ada"}, 409)
    assert "Did you mean 'ada'?" in api.write("/tokens/adda", None, 404, "DELETE")["detail"]

    api.write("/tokens/ada", None, 204, "DELETE")
    client(server.token(name="ada")).read("/runs")
    assert "revoked" in old.read("/runs", 401)["detail"]
    assert api.column("/tokens", "name") == ["ada", "root"]
    assert api.column("/tokens", "name", revoked=True) == ["ada", "ada", "root"]


def test_a_revocation_by_another_process_counts_within_seconds(server, client):
    ada = client(server.token(name="ada"))
    ada.read("/runs")
    with server.backend.db.write() as tx:
        tokens.revoke(tx, "ada")
    server.skip(TRUSTED_SECONDS)
    ada.read("/runs", 401)


def test_a_stream_ends_with_its_token(server, api, client, track):
    with client(server.token(name="ada")).stream("GET", f"{track()}/events") as stream:
        lines = stream.iter_lines()
        next(lines)
        api.delete("/tokens/ada")
        assert "event: metrics" not in list(lines)


@pytest.mark.parametrize("name", ["", "ada ", "ada\n", "\u0430da", "-x", "a/b", "a" * 101])
def test_a_name_cannot_pass_for_another(sqlite_server, name):
    assert "ASCII letters" in sqlite_server.api.refused("/tokens", {"name": name})["name"]


def test_guessing_shuts_an_address_out_for_a_while_but_not_those_at_work(server, client):
    working, fresh = client(server.token(name="working")), client(server.token(name="fresh"))
    working.read("/runs")
    guesser = client()
    for number in range(server.backend.settings.limits.failed_sign_ins):
        guesser.write("/session", {"token": f"tw_{number}"}, 401)

    refusal = fresh.get("/runs")
    assert refusal.status_code == 429
    assert 0 < int(refusal.headers["retry-after"]) <= WINDOW_SECONDS
    assert fresh.get("/runs", headers={"X-Forwarded-For": "192.0.2.7"}).is_success
    server.skip(TRUSTED_SECONDS)
    working.read("/runs")
    server.skip(WINDOW_SECONDS)
    guesser.write("/session", {"token": "tw_0"}, 401)


def test_one_stale_token_sent_over_and_over_shuts_no_one_out(server, client):
    stale = client("tw_stale")
    for _ in range(2 * server.backend.settings.limits.failed_sign_ins):
        stale.read("/runs", 401)
    client(server.token()).read("/runs")


def test_the_addresses_of_one_ipv6_network_count_together():
    failures = Failures(Limits(failed_sign_ins=2))
    failures.note("2001:db8::1", "a", 0)
    failures.note("2001:db8::2", "b", 0)
    failures.check("2001:db8:1::1", 0)
    with pytest.raises(TooManyError):
        failures.check("2001:db8::3", 0)


def test_a_database_that_is_away_is_not_taken_for_a_wrong_token(server, client, monkeypatch):
    def away():
        raise sa.exc.OperationalError("", (), OSError("away"))

    ada = client(server.token())
    with monkeypatch.context() as patch:
        patch.setattr(server.backend.db, "read", away)
        assert "cannot be reached" in ada.read("/runs", 503)["detail"]
    ada.read("/runs")
