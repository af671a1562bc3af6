"""The dashboard's cookie."""

from tests.support.server import Api, running_server
from towerwatch_server.access.sessions import KEPT_SECONDS


def signed_in(client, token):
    browser = client()
    browser.write("/session", {"token": token})
    return browser


def test_the_cookie_is_hidden_from_scripts_and_other_sites(server, client):
    token, browser = server.token(name="ada"), client()
    assert browser.read("/session") == {"tokens_required": True, "name": None, "role": None}
    cookie = browser.post("/session", json={"token": f" {token}\n"}).headers["set-cookie"]

    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert "Secure" not in cookie
    assert token not in cookie
    assert browser.read("/session") == {"tokens_required": True, "name": "ada", "role": "member"}
    assert browser.write("/runs", {})["submitter"] == "ada"
    browser.write("/runs", {}, 403, headers={"Origin": "http://127.0.0.1:1"})

    proxied = client().post(
        "/session", json={"token": token}, headers={"X-Forwarded-Proto": "https"}
    )
    assert "Secure" in proxied.headers["set-cookie"].split("; ")


def test_a_server_with_a_prefix_can_be_signed_in_to_at_its_own_address_too(tmp_path):
    with (
        running_server(tmp_path, auth=True, root_path="/prefix", with_duties=False) as server,
        Api(server.url) as browser,
    ):
        browser.write("/session", {"token": server.token()})
        assert browser.read("/session")["role"] == "member"
        assert [cookie.path for cookie in browser.cookies.jar] == ["/api/v1"]


def test_a_copy_of_the_cookie_is_worthless_after_signing_out(server, client):
    token = server.token()
    browser, other, copy = signed_in(client, token), signed_in(client, token), client()
    copy.cookies.update(browser.cookies)
    copy.read("/runs")

    browser.write("/session", None, 204, "DELETE")
    assert not browser.cookies
    copy.read("/runs", 401)
    other.read("/runs")


def test_a_session_ends_with_its_token_or_its_month(server, api, client):
    revoked, aged = (signed_in(client, server.token(name=name)) for name in ("ada", "bob"))
    api.delete("/tokens/ada")
    revoked.read("/runs", 401)
    server.skip(KEPT_SECONDS - 60)
    aged.read("/runs")
    server.skip(61)
    assert aged.read("/session")["role"] is None


def test_a_session_is_no_token_and_a_token_no_session(server, client):
    token = server.token()
    [(name, secret)] = signed_in(client, token).cookies.items()
    client(secret).read("/runs", 401)
    assert client().get("/runs", headers={"Cookie": f"{name}={token}"}).status_code == 401


def test_a_worker_cannot_sign_in(server, client):
    client().write("/session", {"token": server.token("worker")}, 403)


def test_where_no_token_is_required_all_are_admins(sqlite_server):
    session = sqlite_server.api.read("/session")
    assert session == {"tokens_required": False, "name": None, "role": "admin"}
    sqlite_server.api.write("/session", {"token": "any"}, 409)
