"""A server that requires tokens, and its log."""

import json
import logging

import pytest

from tests.support.server import Api, running_server
from towerwatch_cli.logs import JsonFormatter


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("home"), auth=True, with_duties=False) as started:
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
