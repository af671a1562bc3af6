"""A server with low limits, and requests that no HTTP client would make."""

import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from tests.support.server import running_server
from towerwatch.wire.limits import Limits

LOW = Limits(
    upload_bytes=2 << 20,
    name_length=100,
    series_per_run=3,
    filter_length=5000,
    open_streams=2,
    classes=3,
)


@pytest.fixture(scope="session")
def low(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("low"), with_duties=False, limits=LOW) as started:
        yield started


@pytest.fixture
def connect():
    """Opens a connection, and sends a request's line and headers if there is one."""
    with ExitStack() as stack:

        def connect_one(url, request=None, *headers):
            address = urlsplit(url)
            line = stack.enter_context(
                socket.create_connection((address.hostname, address.port), 60)
            )
            if request:
                head = [f"{request} HTTP/1.1", f"Host: {address.netloc}", *headers, "", ""]
                line.sendall("\r\n".join(head).encode())
            return line

        yield connect_one
