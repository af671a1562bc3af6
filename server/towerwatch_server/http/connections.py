"""Keep connections within the process's file descriptors, with some always left for workers."""

import asyncio
import logging
import resource
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from towerwatch.wire.limits import Limits
from towerwatch_server.errors import BusyError
from towerwatch_server.http.problems import MEDIA_TYPE, problem
from towerwatch_server.http.refusals import refusal

log = logging.getLogger(__name__)

ACCEPTED_AT_ONCE = 16
HEAD_BYTES = 256 << 10
_OTHER_DESCRIPTORS = 256
"""For the database's connections, and for sockets that are accepted and not yet counted."""
_DESCRIPTORS_EACH = 2
"""The socket, and a file that goes up or down."""


class Places:
    """A count of what is going on at once. It is for the event loop's thread."""

    def __init__(self, most: int, why_none: str) -> None:
        self._free, self._why_none = most, why_none

    @contextmanager
    def one(self) -> Iterator[None]:
        if not self._free:
            raise BusyError(self._why_none)
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class Capacity:
    def __init__(self, limits: Limits) -> None:
        self.connections = _affordable(limits.connections)
        scarce = "The server's `ulimit -n` allows no more."
        remedy = limits.stated("connections") if self.connections == limits.connections else scarce
        self.requests = Places(
            self.connections * 3 // 4,
            f"The server has too many connections in use. Try again. {remedy}",
        )
        streams = min(limits.open_streams, self.connections // 2)
        remedy = limits.stated("open_streams") if streams == limits.open_streams else remedy
        self.streams = Places(streams, f"Too many streams are open. Try again. {remedy}")


def _affordable(connections: int) -> int:
    """Raises the soft limit on descriptors, which is 1,024 by tradition, as far as is needed."""
    needed = _OTHER_DESCRIPTORS + _DESCRIPTORS_EACH * connections
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return connections
    wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    if soft < needed:
        connections = max(16, (soft - _OTHER_DESCRIPTORS) // _DESCRIPTORS_EACH)
        log.info("With `ulimit -n` at %d, the server keeps to %d connections.", soft, connections)
    return connections


async def stream_place(request: Request) -> AsyncIterator[None]:
    """A dependency that lasts until the stream has ended."""
    capacity: Capacity = request.app.state.capacity
    with capacity.streams.one():
        yield


def _is_workers(scope: Mapping[str, Any]) -> bool:
    return bool(scope["path"].startswith(f"{scope['root_path']}/api/worker/"))


def _is_probe(scope: Mapping[str, Any]) -> bool:
    return scope["path"].removeprefix(scope["root_path"]) in ("/healthz", "/readyz")


class Crowding:
    """Refuse others' requests before they hold every connection. Those of workers always pass.

    So do health checks, or a server would be restarted for being busy.
    """

    def __init__(self, app: ASGIApp, capacity: Capacity) -> None:
        self._app, self._requests = app, capacity.requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_workers(scope) or _is_probe(scope):
            await self._app(scope, receive, send)
            return
        try:
            with self._requests.one():
                await self._app(scope, receive, send)
        except BusyError as error:  # One from a route has been answered further in.
            await refusal(scope, error)(scope, receive, send)


class Connection(HttpToolsProtocol):
    """uvicorn's own takes headers of any size, and waits for a first request for ever."""

    def __init__(self, *arguments: Any, most: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._most = most
        self._head_bytes = 0
        self._is_workers, self._used_at = False, time.monotonic()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) > self._most:
            others = (one for one in self.connections - {self} if isinstance(one, Connection))
            idle = (one for one in others if one.is_idle)
            oldest = min(idle, key=lambda one: (one._is_workers, one._used_at), default=self)
            self.connections.discard(oldest)
            oldest.transport.abort()

    @property
    def is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > HEAD_BYTES and not self.transport.is_closing():
            body = problem(431, f"A request's headers have at most {HEAD_BYTES >> 10} KiB.").body
            head = (
                "HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
                f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n\r\n"
            )
            self.transport.write(head.encode() + body)
            self.transport.close()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._is_workers, self._used_at = _is_workers(self.cycle.scope), time.monotonic()
        super().on_response_complete()
