"""A server of each test's own, so that its figures and its allowance of log lines start at zero."""

import json
import logging

import pytest

from tests.support.server import Api, running_server
from towerwatch_cli.logs import JsonFormatter


@pytest.fixture
def server(tmp_path):
    with running_server(tmp_path, auth=True, with_duties=False) as started:
        yield started


@pytest.fixture
def root(server):
    """A client of the routes at the root, with no token."""
    with Api(server.url, "") as api:
        yield api


@pytest.fixture
def logged(caplog):
    """Gives the entries so far, as the command would write them."""
    caplog.set_level(logging.INFO, "towerwatch_server")
    usual = caplog.handler.formatter
    caplog.handler.setFormatter(JsonFormatter())
    yield lambda: [json.loads(line) for line in caplog.text.splitlines()]
    caplog.handler.setFormatter(usual)
