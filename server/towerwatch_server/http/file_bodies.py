"""A request whose body is a file."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from fastapi import Request

from towerwatch_server.errors import InvalidError
from towerwatch_server.http.body_limit import declared_length

_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"content": _FILE}}
"""For a route's `openapi_extra`."""


@dataclass(frozen=True)
class FileBody:
    declared_size: int
    pieces: AsyncIterator[bytes]


def file_body(request: Request) -> FileBody:
    """It is exempt from the limits on JSON, so whoever reads it must not hold it."""
    request.state.body_is_file = True
    return FileBody(declared_length(request.scope), request.stream())


def raw_file(request: Request) -> FileBody:
    """For the routes that people call by hand."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        message = "send the file itself and not a form, as with `curl --data-binary @FILE`"
        raise InvalidError.field("body", message)
    return file_body(request)
