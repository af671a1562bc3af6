"""The places that a backup is taken from, kept in and restored to."""

import pytest

from towerwatch_server.settings import ServerSettings


@pytest.fixture
def run(submit, worker):
    """One that has finished."""
    path = submit()
    worker.claim().start().finish()
    return path


@pytest.fixture
def source(server):
    return server.backend.settings


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "back up?"


@pytest.fixture
def target(tmp_path):
    return ServerSettings(tmp_path / "restored")
