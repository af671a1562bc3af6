"""Stream bytes from any source, with ETag and Range."""

import hashlib
import io
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from PIL import Image
from pydantic import BaseModel

from towerwatch_server.blobs.folder import read_and_close
from towerwatch_server.errors import OutOfRangeError

_RANGE = re.compile(r"bytes=(\d{0,19})-(\d{0,19})")
_WHOLE = "bytes=0-"
_UNFIT_IN_A_NAME = re.compile(r"[\x00-\x1f\x7f-\x9f/\\\u202a-\u202e\u2066-\u2069]")
"""Controls, separators of paths, and the marks that turn text round to hide its extension."""
_CONDITIONS = ("Range", "If-Range", "If-None-Match")
_TEXT = {"type": "string"}


@dataclass(frozen=True)
class Download:
    size: int
    etag: str
    read: Callable[[int, int], Iterator[bytes]]
    """The bytes from a start up to, and not including, an end."""

    @classmethod
    def of(cls, data: bytes, etag: str) -> Self:
        return cls(len(data), etag, lambda start, end: iter([data[start:end]]))

    @classmethod
    def spooled(cls, write: Callable[[BinaryIO], None], folder: Path, etag: str = "") -> Self:
        """Of a file that is written now, and can be read once. The default ETag is its hash."""
        # It has no name on disk, so it goes when the reply is dropped, however that happens.
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        write(file)
        file.seek(0)
        etag = etag or hashlib.file_digest(file, "sha256").hexdigest()
        return cls(file.seek(0, io.SEEK_END), etag, partial(read_and_close, file))

    @classmethod
    def joined(cls, parts: Sequence[Self], etag: str) -> Self:
        def opened(start: int, end: int) -> Iterator[Iterator[bytes]]:
            for part in parts:
                if start < part.size and end > 0:
                    yield part.read(max(start, 0), min(end, part.size))
                start, end = start - part.size, end - part.size

        def read(start: int, end: int) -> Iterator[bytes]:
            # The first is opened now, so that whoever resumes at a lost part is told of it.
            each = opened(start, end)
            return chain(next(each, ()), chain.from_iterable(each))

        return cls(sum(part.size for part in parts), etag, read)


def as_json(reply: BaseModel) -> Response:
    """For a route that has several kinds of reply. FastAPI would turn a union's NaN into null."""
    return Response(reply.model_dump_json(), media_type="application/json")


def as_png(picture: Image.Image) -> Download:
    png = io.BytesIO()
    picture.save(png, "PNG", compress_level=1, icc_profile=None)
    # Not a data set's fingerprint: versions that share one can hold their examples in other orders.
    return Download.of(png.getvalue(), hashlib.sha256(png.getvalue()).hexdigest())


def documented(*media_types: str, model: object = None) -> dict[str, Any]:
    """Arguments for the decorator of a route that replies with a file. `model` is a JSON file's."""

    def headers(*names: str) -> dict[str, Any]:
        return {name: {"required": True, "schema": _TEXT} for name in ("ETag", *names)}

    binary = {"schema": _TEXT | {"format": "binary"}}
    whole = {"model": model} if model else {"content": dict.fromkeys(media_types, binary)}
    part: dict[str, Any] = {media_type: {} for media_type in media_types}
    responses = {
        200: {**whole, "headers": headers("Accept-Ranges")},
        206: {"description": "The `Range`", "content": part, "headers": headers("Content-Range")},
        304: {"description": "It still has the ETag in `If-None-Match`", "headers": headers()},
    }
    conditions = [{"name": name, "in": "header", "schema": _TEXT} for name in _CONDITIONS]
    return {
        "response_class": Response,
        "responses": responses,
        "openapi_extra": {"parameters": conditions},
    }


def respond(
    request: Request, download: Download, media_type: str, filename: str | None = None
) -> Response:
    if unchanged := not_modified(request, download.etag):
        return unchanged
    headers = _headers(download.etag, filename)
    etag, wanted = headers["ETag"], None
    if request.headers.get("if-range", etag) == etag:
        wanted = _parse_range(request.headers.get("range", ""), download.size)
    start, end = wanted or (0, download.size)
    if wanted and start >= end:
        raise OutOfRangeError(download.size)
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{download.size}"
    headers["Content-Length"] = str(end - start)
    return StreamingResponse(download.read(start, end), 206 if wanted else 200, headers, media_type)


def respond_as_written(
    request: Request,
    blocks: Iterator[bytes],
    etag: str,
    media_type: str,
    filename: str,
    *,
    scratch: Path,
) -> Response:
    """For a file that is slow to write. Only a request for a part of it waits for its end."""
    if unchanged := not_modified(request, etag):
        return unchanged
    if request.headers.get("range", _WHOLE) == _WHOLE:
        return StreamingResponse(blocks, 200, _headers(etag, filename), media_type)
    download = Download.spooled(lambda file: file.writelines(blocks), scratch, etag)
    return respond(request, download, media_type, filename)


def not_modified(request: Request, etag: str) -> Response | None:
    if f'"{etag}"' in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=_headers(etag, None))
    return None


def _headers(etag: str, filename: str | None) -> dict[str, str]:
    headers = {"ETag": f'"{etag}"', "Accept-Ranges": "bytes", "Cache-Control": "private, no-cache"}
    if filename is not None:
        headers["Content-Disposition"] = _attachment(filename)
    return headers


def _attachment(filename: str) -> str:
    """As RFC 6266 has it: a plain name for old clients and, if that differs, the true one."""
    name = _UNFIT_IN_A_NAME.sub("_", filename)
    plain = re.sub(r'[^ -~]|["%;]', "_", name)
    true = f"; filename*=UTF-8''{quote(name, safe='', errors='replace')}" * (plain != name)
    return f'attachment; filename="{plain}"{true}'


def _parse_range(header: str, size: int) -> tuple[int, int] | None:
    """None for the whole file, which HTTP allows in answer to several ranges or a malformed one."""
    match = _RANGE.fullmatch(header.strip())
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:  # The tail of an empty file is the whole of it.
        return (max(0, size - int(last)), size) if size else None
    return int(first), min(size, int(last) + 1) if last else size
