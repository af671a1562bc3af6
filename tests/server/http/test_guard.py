"""With no access control, the server answers only its own machine and its own pages."""

import pytest

from tests.support.server import Api
from towerwatch_server.errors import StartupError
from towerwatch_server.serve import listen


@pytest.fixture
def api(sqlite_server):
    return sqlite_server.api


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.invalid"])
def test_only_loopback_is_bound(host, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it tried to bind"))
    with pytest.raises(StartupError, match="no access control"):
        listen(host, 0)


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
