"""A server, a browser's page on it, and runs to look at."""

import pytest

from tests.support.browser import chromium, watched_page
from tests.support.fake_worker import FakeWorker
from tests.support.migrated import migrated_home
from tests.support.server import running_server


@pytest.fixture(scope="package")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def server(tmp_path):
    with running_server(
        migrated_home(tmp_path / "server"), with_duties=False, lease_seconds=600
    ) as started:
        yield started


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def allowed_errors():
    """A test that provokes a console error adds its pattern here."""
    return []


@pytest.fixture
def page(server, browser, allowed_errors):
    with watched_page(browser, allowed_errors, base_url=server.url) as opened:
        yield opened


@pytest.fixture
def worker(server, api):
    fake = FakeWorker(server.url)
    fake.add_dataset(api)
    return fake


@pytest.fixture
def submit(api, worker):
    """Queue a run. Its path is the same in the API and, after `#`, in the dashboard."""

    def queue(name="run", **spec):
        run = api.write("/runs", {"name": name, "spec": {"dataset": "shapes", **spec}})
        return f"/runs/{run['id']}"

    return queue


@pytest.fixture
def track(api):
    return lambda name="script", **run: f"/runs/{api.write('/runs', {'name': name, **run})['id']}"
