"""The server answers only to its own names, and only its own pages."""

import socket

import pytest

from tests.support.server import Api, running_server
from towerwatch_server.errors import StartupError
from towerwatch_server.serve import listen
from towerwatch_server.settings import ServerSettings


@pytest.fixture
def api(sqlite_server):
    return sqlite_server.api


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.invalid"])
def test_beyond_loopback_tokens_are_required(host, tmp_path):
    assert ServerSettings(tmp_path, host=host).tokens_required
    assert ServerSettings(tmp_path, allowed_hosts=("tw.invalid",)).tokens_required
    assert not ServerSettings(tmp_path, host="::1").tokens_required


def test_a_port_in_use_names_the_option():
    with listen("127.0.0.1", 0) as taken, pytest.raises(StartupError, match="--port"):
        listen("127.0.0.1", taken.getsockname()[1])


def test_a_foreign_host_header_is_refused_on_every_part_of_the_server(sqlite_server):
    with Api(sqlite_server.url, "") as root:
        for host in ("site.invalid", "127.0.0.1.site.invalid:80", "localhost.invalid", "[::1"):
            for path in ("/", "/healthz", "/api/v1/runs", "/api/worker/claim"):
                assert root.get(path, headers={"Host": host}).status_code == 403
        for host in ("localhost:9000", "LOCALHOST", "[::1]:8470"):
            assert root.get("/healthz", headers={"Host": host}).status_code == 200


def test_a_page_from_elsewhere_cannot_write(sqlite_server, api):
    for origin in ("https://site.invalid", "null", "http://127.0.0.1:1"):
        assert api.post("/uploads", content=b"zip", headers={"Origin": origin}).status_code == 403
    assert sqlite_server.stored_files() == []
    api.write("/runs?dry_run=true", {}, 200, headers={"Origin": sqlite_server.url})


def test_a_shared_server_answers_to_its_own_names_and_to_addresses(tmp_path):
    with running_server(tmp_path, allowed_hosts=("tw.invalid",)) as server:

        def status(**headers):
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            return server.api.get("/runs", headers=headers).status_code

        for host in ("TW.invalid.:8470", socket.gethostname(), "192.0.2.1", "[2001:db8::1]:80"):
            assert status(host=host) == 200
        for host in ("site.invalid", "tw.invalid.site.invalid", "192.0.2.1.invalid", ""):
            assert status(host=host) == 403
        # As behind a proxy that sends its own Host.
        assert status(origin="https://tw.invalid:8443", sec_fetch_site="same-origin") == 200
        assert status(origin="https://tw.invalid:8443", sec_fetch_site="same-site") == 403
        assert status(origin="https://site.invalid", sec_fetch_site="same-origin") == 403


def test_no_reply_but_the_page_may_run_a_script(sqlite_server, api):
    run = api.write("/runs", {})["id"]
    api.put(f"/runs/{run}/files/page.html", content=b"<script>alert(1)</script>")
    stored = api.get(f"/runs/{run}/files/page.html")
    api.delete(f"/runs/{run}", params={"purge": True})

    assert stored.headers["content-disposition"].startswith("attachment")
    for reply in (stored, api.get("/runs"), api.get("/nothing")):
        assert "sandbox" in reply.headers["content-security-policy"]
        assert reply.headers["x-content-type-options"] == "nosniff"
    page = api.get(sqlite_server.url).headers["content-security-policy"]
    assert "script-src 'self';" in page
    assert "unsafe" not in page
