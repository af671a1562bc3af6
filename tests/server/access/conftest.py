"""A server of each test's own that requires tokens."""

from contextlib import ExitStack

import pytest

from tests.conftest import DATABASES
from tests.support.fake_worker import FakeWorker
from tests.support.migrated import migrated_home, migrated_postgres
from tests.support.server import Api, running_server


@pytest.fixture(params=DATABASES)
def server(request, tmp_path):
    if request.param == "sqlite":
        home, database = migrated_home(tmp_path), None
    else:
        home, database = tmp_path, migrated_postgres(request.getfixturevalue("postgres"))
    with running_server(home, database=database, auth=True, with_duties=False) as started:
        yield started


@pytest.fixture
def client(server):
    """Makes clients with a token, or none."""
    with ExitStack() as stack:
        yield lambda token=None, path="/api/v1": stack.enter_context(Api(server.url, path, token))


@pytest.fixture
def worker(server):
    fake = FakeWorker(server.url, token=server.token("worker"))
    with fake.http:
        yield fake
