"""A request whose body is a file."""

from collections.abc import AsyncIterator

from fastapi import Request

from towerwatch_server.errors import InvalidError

_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"content": _FILE}}
"""For a route's `openapi_extra`."""


def raw_file(request: Request) -> AsyncIterator[bytes]:
    if request.headers.get("content-type", "").startswith("multipart/"):
        message = "send the file itself and not a form, as with `curl --data-binary @FILE`"
        raise InvalidError.field("body", message)
    return request.stream()
