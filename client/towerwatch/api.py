"""Typed calls to a server's public routes."""

import hashlib
import logging
import math
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import stamina
from pydantic import BaseModel, ValidationError

from towerwatch.connection import (
    TowerwatchError,
    UnavailableError,
    UnreachableError,
    chosen_token,
    client_options,
    failure_of,
    reaching,
    server_url,
)
from towerwatch.wire.access import Session
from towerwatch.wire.base import Page
from towerwatch.wire.datasets import Upload, UploadRoom

Read = TypeVar("Read")
Model = TypeVar("Model", bound=BaseModel)

_PAGE = 1000


def route(*parts: str) -> str:
    """Each part stays one segment, whatever it holds."""
    for part in parts:
        if part in ("", ".", "..") or "/" in part:
            raise TowerwatchError(f"{part!r} is not the name or the id of anything.")
    return "".join("/" + quote(part, safe="@", errors="replace") for part in parts)


def file_route(run: str, name: str) -> str:
    return route("runs", run, "files", *name.split("/"))


class Api:
    def __init__(self, server: str, token: str | None = None) -> None:
        """The token is by default `TOWERWATCH_TOKEN`."""
        self.server = server_url(server)
        self._http = httpx.Client(**client_options(self.server, "/api/v1", chosen_token(token)))

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, reply: type[Model], **query: Any) -> Model:
        return _parsed(self.send("GET", path, params=_given(query)), reply)

    def get_file(self, path: str, read: Callable[[bytes], Read], **query: Any) -> Read:
        """A reply that is not JSON. `read` raises `ValueError` if it is not what it expects."""
        response = self.send("GET", path, params=_given(query))
        try:
            return read(response.content)
        except ValueError as error:
            raise _unreadable(response) from error

    def items(
        self, path: str, item: type[Model], limit: int | None = None, **query: Any
    ) -> list[Model]:
        """The first `limit` items of a list, or all of them."""
        found: list[Model] = []
        cursor = None
        while limit is None or len(found) < limit:
            size = _PAGE if limit is None else min(_PAGE, limit - len(found))
            page = self.get(path, Page[item], limit=size, cursor=cursor, **query)  # type: ignore[valid-type]
            found += page.items
            if (cursor := page.next) is None:
                break
        return found

    def post(
        self, path: str, reply: type[Model], body: Mapping[str, Any] | None = None, **query: Any
    ) -> Model:
        return _parsed(self.send("POST", path, params=_given(query), json=body), reply)

    def create(self, path: str, reply: type[Model], body: Mapping[str, Any]) -> Model:
        """A POST that is safe to send again, and is when its reply is lost."""
        headers = {"Idempotency-Key": secrets.token_hex(16)}
        for attempt in _retries():
            with attempt:
                response = self.send("POST", path, json=body, headers=headers)
        return _parsed(response, reply)

    def patch(self, path: str, reply: type[Model], body: Mapping[str, Any]) -> Model:
        return _parsed(self.send("PATCH", path, json=body), reply)

    def delete(self, path: str, **query: Any) -> None:
        self.send("DELETE", path, params=_given(query))

    def upload(self, filename: str, content: Iterable[bytes], size: int) -> Upload:
        """`size` need not be exact."""
        # httpx reads a refusal only once it has sent all, and by then a proxy may have hung up.
        if size > (room := self.get("/uploads/room", UploadRoom)).size:
            raise TowerwatchError(
                f"{filename} has {size:,} bytes, which is too many. {room.reason}"
            )
        if self.get("/session", Session).role not in ("member", "admin"):
            content = []
        response = self.send("POST", "/uploads", params={"filename": filename}, content=content)
        return _parsed(response, Upload)

    @contextmanager
    def stream(self, path: str, headers: Mapping[str, str] = {}) -> Iterator[httpx.Response]:
        with reaching(self.server), self._http.stream("GET", path, headers=headers) as response:
            if not response.is_success:
                response.read()
                raise failure_of(response)
            yield response

    def download(
        self, path: str, target: Path, sha256: str | None, on_progress: Callable[[int], None]
    ) -> None:
        """Goes on after a dropped connection. `target` appears only once whole and checked."""
        part = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
        try:
            with part.open("w+b") as file:
                unchanged: dict[str, str] = {}
                for attempt in _retries():
                    # An empty file has no range at all.
                    headers = {"Range": f"bytes={file.tell()}-", **unchanged} if file.tell() else {}
                    with attempt, self.stream(path, headers) as response:
                        # A running run's export may change between two tries.
                        if etag := response.headers.get("ETag"):
                            unchanged = {"If-Range": etag}
                        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                            file.truncate(file.seek(0))
                        for chunk in response.iter_bytes():
                            file.write(chunk)
                            on_progress(file.tell())
                file.seek(0)
                if sha256 and hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                    raise TowerwatchError(f"{target.name} arrived damaged. Download it again.")
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            with reaching(self.server):
                response = self._http.request(method, path, **options)
        except ValueError:
            _require_finite(options.get("json"))
            raise
        if not response.is_success:
            raise failure_of(response)
        return response


def _require_finite(value: object, *path: str) -> None:
    """JSON has no NaN or infinity, and its encoder does not say where it met one."""
    if isinstance(value, float) and not math.isfinite(value):
        raise TowerwatchError(f"{'.'.join(path)}: expected a finite number, and got {value}.")
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _require_finite(item, *path, str(key))


def _retries() -> Iterable[stamina.Attempt]:
    return stamina.retry_context(on=UnreachableError, attempts=4, timeout=None, wait_jitter=0.2)


def _is_anothers_retry(record: logging.LogRecord) -> bool:
    ours = (UnreachableError.__name__, UnavailableError.__name__)
    return not getattr(record, "stamina.caused_by", "").startswith(ours)


# Or a script would print a bare `stamina.retry_scheduled` for each retry.
logging.getLogger("stamina").addFilter(_is_anothers_retry)


def _given(query: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value is not None}


def _parsed(response: httpx.Response, reply: type[Model]) -> Model:
    try:
        return reply.model_validate_json(response.content)
    except ValidationError as error:
        raise _unreadable(response) from error


def _unreadable(response: httpx.Response) -> TowerwatchError:
    return TowerwatchError(
        f"The reply from {response.url} cannot be read. Is it a Towerwatch server, and no "
        "newer than this program?"
    )
