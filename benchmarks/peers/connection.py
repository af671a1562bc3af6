"""The one HTTP client that all servers are called with.

It is as thin as Python has them, so that the times are the servers'. Building a request, encoding
it and parsing the reply are counted on every side.
"""

import select
from collections.abc import Mapping
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode, urlsplit

from pydantic_core import from_json, to_json

from benchmarks.peers.contender import require


class Connection:
    """Kept alive, and with no compression, which on loopback only costs time."""

    def __init__(self, url: str, headers: Mapping[str, str] = {}) -> None:
        self._http = HTTPConnection(urlsplit(url).netloc, timeout=600)
        self._headers = {"Content-Type": "application/json", **headers}

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: object) -> Any:
        return self._call("GET", f"{path}?{urlencode(query)}", None)

    def post(self, path: str, body: object) -> Any:
        return self._call("POST", path, to_json(body))

    def _call(self, method: str, path: str, body: bytes | None) -> Any:
        # A server hangs up on a connection that has been idle during the others' turns.
        if self._http.sock and select.select([self._http.sock], [], [], 0)[0]:
            self._http.close()
        self._http.request(method, path, body, self._headers)
        reply = self._http.getresponse()
        content = reply.read()
        require(reply.status < 300, f"{method} {path} gave {reply.status}: {content[:500]!r}")
        return from_json(content)
