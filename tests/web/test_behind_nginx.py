"""Case O7: under a prefix, behind TLS, with tokens, through a real nginx."""

import pytest
from playwright.sync_api import expect

import towerwatch
from tests.support.browser import watched_page
from tests.support.fake_worker import FakeWorker
from tests.support.nginx import running_nginx
from tests.support.server import Api, checked, running_server
from tests.web.reading import button, chart, downloaded, link

pytestmark = pytest.mark.heavy


@pytest.fixture
def server(tmp_path):
    settings = {"root_path": "/towerwatch", "allowed_hosts": ("localhost",), "lease_seconds": 600}
    with running_server(tmp_path / "server", with_duties=False, **settings) as started:
        yield started


@pytest.fixture
def url(server, tmp_path):
    with running_nginx(tmp_path / "nginx", server.url) as address:
        yield f"{address}/towerwatch"


@pytest.fixture
def worker(server, api, url):
    fake = FakeWorker(url, token=server.token("worker"))
    fake.add_dataset(api)
    return fake


def test_o7_pages_streams_and_downloads_work(browser, server, url, submit, worker):
    submit("net", epochs=3)
    attempt = worker.claim().start().epoch(0.5)
    with watched_page(browser, ignore_https_errors=True) as page:
        page.goto(url)
        page.get_by_label("Token").fill(server.token())
        button(page, "Sign in").click()
        link(page, "net").click()
        expect(chart(page, "loss")).to_contain_text("val 0.5000 at step 4")
        attempt.epoch(0.25)
        expect(chart(page, "loss")).to_contain_text("val 0.2500 at step 8")
        assert downloaded(page, link(page, "Download best model"))[1] == b"model of net at 8"
        button(page, "Pause").click()
        expect(page.get_by_role("main")).to_contain_text("Pausing")

        [cookie] = page.context.cookies()
        assert (cookie["path"], cookie["secure"]) == ("/towerwatch/api/v1", True)


def test_o7_large_files_ranges_and_redirects_pass(server, url):
    content = bytes(range(256)) * (1 << 14)
    with Api(url, token=server.token()) as api:
        file = f"/runs/{api.write('/runs', {})['id']}/files/a%20b%25/ü.bin"
        checked(api.put(file, content=content))
        assert api.get(file, headers={"Range": "bytes=1000-"}).content == content[1000:]
        assert api.get("/runs/").headers["location"] == f"{url}/api/v1/runs"
        assert api.read("/openapi.json")["servers"] == [{"url": "/towerwatch"}]


def test_o7_clients_trust_the_authority_that_is_named(server, url, tmp_path, monkeypatch):
    token = server.token()
    with (
        towerwatch.Client(url, token) as client,
        pytest.raises(towerwatch.TowerwatchError, match="CERTIFICATE"),
    ):
        client.runs()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "nginx" / "towerwatch.pem"))
    with towerwatch.Client(url, token) as client:
        assert client.runs() == []
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(towerwatch.TowerwatchError, match="SSL_CERT_FILE"):
        towerwatch.Client(url, token)
