"""The fixtures that give a test a server, once on SQLite and once on PostgreSQL."""

import os

import pytest

from tests.support.postgres import running_postgres
from tests.support.s3 import running_s3
from tests.support.server import running_server
from towerwatch_cli.loading import loading
from towerwatch_server.db import database as db

DATABASES = ["sqlite", pytest.param("postgres", marks=pytest.mark.heavy)]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with loading():
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A module that trains in its fixtures stays in one process, or each would train anew."""
    for item in items:
        trains = item.path.parent.name in ("system", "training", "segmentation")
        if trains and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


@pytest.fixture(scope="session", autouse=True)
def without_waiting_for_the_disk():
    """No test cuts the power. The servers and workers that run as processes still wait."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)  # A closed file still fails.
        patch.setattr(db, "_PRAGMAS", (*db._PRAGMAS, "synchronous = OFF"))
        yield


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as started:
        yield started


@pytest.fixture(params=DATABASES)
def database(request):
    """The URL of an empty database, or None for the SQLite file in a server's home."""
    if request.param == "sqlite":
        yield None
        return
    postgres = request.getfixturevalue("postgres")
    url = postgres.create_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture(scope="session")
def s3():
    with running_s3() as started:
        yield started


@pytest.fixture
def bucket(s3):
    return s3.create_bucket()


@pytest.fixture
def live_server(tmp_path, database):
    """A server whose background duties run on their timers, as they do for users."""
    with running_server(tmp_path / "server", database=database) as started:
        yield started
