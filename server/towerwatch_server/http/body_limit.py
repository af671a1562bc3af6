"""Refuse a body that would be too much to hold in memory, as soon as that can be told."""

import asyncio
from contextlib import AsyncExitStack

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from towerwatch.wire.limits import LimitName, Limits
from towerwatch_server.http.json_gauge import JsonGauge

_FROM_STRANGERS = 16 << 10
_LARGE = 4 << 20
_FILES = "Files go to /api/v1/uploads."


class BodyLimit:
    """Every body is taken for JSON, unless its route calls `file_bodies.file_body`."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits
        self._large = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self._app(scope, receive, send)
            return
        gauge, received, turn = JsonGauge(), 0, AsyncExitStack()
        state, declared = scope["state"], declared_length(scope)

        async def measuring() -> Message:
            nonlocal received
            if state.get("body_is_file"):
                return await receive()
            # Before the first read, which tells a client that is waiting to go ahead and send.
            self._check_size(declared, known="caller" in state)
            message = await receive()
            piece = message.get("body", b"")
            received += len(piece)
            self._check_size(received, known="caller" in state)
            self._check_json(gauge, piece)
            # Parsed, it is many times its size. It has all come, so a slow sender holds no one up.
            if (
                received > _LARGE
                and message["type"] == "http.request"
                and not message.get("more_body")
            ):
                await turn.enter_async_context(self._large)
            return message

        async def replying(message: Message) -> None:
            await turn.aclose()
            await send(message)

        async with turn:
            await self._app(scope, measuring, replying)

    # These raise HTTPException, since FastAPI turns any other error in a read into a bare 400.

    def _check_size(self, size: int, *, known: bool) -> None:
        if not known and size > _FROM_STRANGERS:
            raise HTTPException(413, f"A sign-in has at most {_FROM_STRANGERS >> 10} KiB.")
        self._check("body_bytes", size, f"is too large. Send smaller batches. {_FILES}")

    def _check_json(self, gauge: JsonGauge, piece: bytes) -> None:
        if b"\0" in piece:  # Python would parse UTF-16, which the gauge would misread.
            raise HTTPException(400, f"The body is not JSON in UTF-8. {_FILES}")
        gauge.feed(piece)
        self._check("json_depth", gauge.depth, "is nested too deeply.")
        self._check("json_values", gauge.values, "has too many values. Send smaller batches.")
        self._check("json_fields", gauge.fields, "has too many fields. Send smaller batches.")

    def _check(self, limit: LimitName, amount: int, fault: str) -> None:
        if amount > getattr(self._limits, limit):
            raise HTTPException(413, f"The body {fault} {self._limits.stated(limit)}")


def declared_length(scope: Scope) -> int:
    """0 for a body that comes in chunks. The HTTP parser has seen to it that it is a number."""
    return int(Headers(scope=scope).get("content-length", 0))
