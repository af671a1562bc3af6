"""The supervisor's calls to the server. Each is tried once; `patiently` outlasts an outage."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from towerwatch.connection import RefusedError, UnreachableError, failure_of, reaching
from towerwatch.wire.protocol import (
    ATTEMPT_TOKEN_HEADER,
    PROTOCOL,
    PROTOCOL_HEADER,
    Assignment,
    Claim,
    Delivery,
    Departure,
    Heartbeat,
    HeartbeatReply,
    Receipt,
)
from towerwatch.wire.reports import BlobRef, Outcome

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
_FAULTS_BORNE = 10
"""A call that makes the server itself fail this often in a row will never succeed."""
_CHUNK = 1 << 20
_OFFER: TypeAdapter[Assignment | None] = TypeAdapter(Assignment | None)
_BEAT_REPLY = TypeAdapter(HeartbeatReply)
_RECEIPT = TypeAdapter(Receipt)

T = TypeVar("T")


class AttemptOverError(Exception):
    """The server has ended the attempt, and will take nothing more from it."""


class ShutOutError(UnreachableError):
    """The server does not take this worker's token. Reports wait for it as in an outage."""


def is_too_large(error: Exception) -> bool:
    status = error.problem.status if isinstance(error, RefusedError) else None
    return status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    faults = 0
    while True:
        try:
            return await call()
        except UnreachableError:
            pass
        except RefusedError as refusal:
            faults += 1
            if refusal.problem.status < HTTPStatus.INTERNAL_SERVER_ERROR or faults > _FAULTS_BORNE:
                raise
        await asyncio.sleep(RETRY_SECONDS)


class Link:
    def __init__(self, http: httpx.AsyncClient, server: str) -> None:
        self.http = http
        self._server = server
        self.down = False
        self._failed_at: float | None = None

    async def claim(self, claim: Claim) -> Assignment | None:
        return await self.post("/claim", claim, _OFFER, {PROTOCOL_HEADER: str(PROTOCOL)})

    async def check_out(self, worker_id: str, *, for_good: bool) -> None:
        departure = Departure(worker_id=worker_id, for_good=for_good).model_dump()
        with self.watched():
            await _check(await self.http.post("/check-out", json=departure, timeout=5))

    async def post(
        self, path: str, body: BaseModel, reply: TypeAdapter[T], headers: dict[str, str], **kw: Any
    ) -> T:
        headers = {**headers, "Content-Type": "application/json"}
        with self.watched():
            content = body.model_dump_json()
            response = await self.http.post(path, content=content, headers=headers, **kw)
            await _check(response)
            try:
                return reply.validate_json(response.content)
            except ValidationError as error:
                message = f"{response.url} did not answer as Towerwatch does."
                raise UnreachableError(message) from error

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Log an outage once, however many calls fail during it."""
        try:
            with reaching(self._server):
                yield
        except UnreachableError as error:
            if self._failed_at is None and not isinstance(error, ShutOutError):
                log.warning("%s Jobs go on, and their reports wait on disk.", error)
            self.down, self._failed_at = True, time.monotonic()
            raise
        self.down = False
        # Not at the first success: a server whose disk is full takes heartbeats and nothing else.
        if self._failed_at is not None and time.monotonic() > self._failed_at + 4 * RETRY_SECONDS:
            log.info("The server answers again.")
            self._failed_at = None


@dataclass(frozen=True)
class AttemptLink:
    link: Link
    assignment: Assignment

    async def heartbeat(self, beat: Heartbeat) -> HeartbeatReply:
        # A connection that has died in silence must leave time for another try.
        timeout = max(2.0, self.assignment.lease_seconds / 3)
        path = self._path("heartbeat")
        return await self.link.post(path, beat, _BEAT_REPLY, self._token, timeout=timeout)

    async def deliver(self, delivery: Delivery) -> Receipt:
        return await self.link.post(self._path("reports"), delivery, _RECEIPT, self._token)

    async def leave(self, outcome: Outcome) -> None:
        with self.link.watched():
            path, body = self._path("leave"), outcome.model_dump()
            await _check(await self.link.http.post(path, json=body, headers=self._token))

    async def upload(self, ref: BlobRef, file: Path) -> None:
        async def chunks() -> AsyncIterator[bytes]:
            with file.open("rb") as stream:
                while chunk := await asyncio.to_thread(stream.read, _CHUNK):
                    yield chunk

        path = self._path(f"blobs/{ref.sha256}")
        # With no length, each try at a file that does not fit would fill the server's disk.
        size = (await asyncio.to_thread(file.stat)).st_size
        headers = {**self._token, "Content-Length": str(size)}
        with self.link.watched():
            await _check(await self.link.http.put(path, content=chunks(), headers=headers))

    async def download(self, ref: BlobRef, file: Path) -> None:
        """Add to `file` whatever part of the blob it lacks."""
        with file.open("ab") as stream, self.link.watched():
            if stream.tell() >= ref.size:
                return
            path = self._path(f"blobs/{ref.sha256}")
            headers = {**self._token, "Range": f"bytes={stream.tell()}-"}
            async with self.link.http.stream("GET", path, headers=headers) as response:
                await _check(response)
                if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                    stream.truncate(0)
                async for chunk in response.aiter_bytes(_CHUNK):
                    await asyncio.to_thread(stream.write, chunk)

    @property
    def _token(self) -> dict[str, str]:
        return {ATTEMPT_TOKEN_HEADER: self.assignment.token}

    def _path(self, rest: str) -> str:
        return f"/attempts/{self.assignment.attempt}/{rest}"


async def _check(response: httpx.Response) -> None:
    if response.is_success:
        return
    await response.aread()
    failure = failure_of(response)
    if isinstance(failure, RefusedError) and response.status_code == HTTPStatus.CONFLICT:
        raise AttemptOverError
    if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        raise ShutOutError(str(failure))
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        raise UnreachableError(str(failure))
    raise failure
