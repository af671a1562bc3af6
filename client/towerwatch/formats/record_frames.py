"""TFRecord framing: a length, its checksum, that many bytes, and their checksum."""

import gzip
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, cast

import google_crc32c

HEAD_BYTES = 1 << 16
"""Enough of a file for its first length to come out of gzip."""

_HEADER, _FOOTER = struct.Struct("<QI"), struct.Struct("<I")
_CHUNK = 1 << 20
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


class BrokenFramingError(Exception):
    """Nothing marks a record's start, so all that follows the fault is lost."""


@dataclass(frozen=True)
class Unread:
    """A record that was passed over. Those after it can still be read."""

    size: int
    damaged: bool
    """Its checksum is wrong. Otherwise it is too large."""


def framed(data: bytes) -> bytes:
    length = len(data).to_bytes(8, "little")
    return _HEADER.pack(len(data), _checksum(length)) + data + _FOOTER.pack(_checksum(data))


def records_opener(head: bytes) -> Callable[[IO[bytes]], IO[bytes]] | None:
    """What gives the plain records of a file that starts like this, if it holds any."""
    if _length_in(head) is not None:
        return lambda stream: stream
    try:
        if head.startswith(b"\x1f\x8b"):
            plain = zlib.decompressobj(_GZIP_WINDOW).decompress(head, _HEADER.size)
            if _length_in(plain) is not None:
                return lambda stream: cast("IO[bytes]", gzip.GzipFile(fileobj=stream, mode="rb"))
    except zlib.error:
        return None
    return None


def read_frames(
    stream: IO[bytes], largest: int, tick: Callable[[], None]
) -> Iterator[bytes | Unread]:
    try:
        while first := stream.read(1):
            tick()
            length = _length_in(first + _exactly(stream, _HEADER.size - 1))
            if length is None:
                raise BrokenFramingError("is damaged")
            yield _frame(stream, length, largest, tick)
    except EOFError as error:
        raise BrokenFramingError("is cut short") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BrokenFramingError(f"is damaged ({error})") from error


def _frame(
    stream: IO[bytes], length: int, largest: int, tick: Callable[[], None]
) -> bytes | Unread:
    if length > largest:
        for left in range(length + _FOOTER.size, 0, -_CHUNK):
            _exactly(stream, min(left, _CHUNK))
            tick()
        return Unread(length, damaged=False)
    data = _exactly(stream, length)
    if _FOOTER.unpack(_exactly(stream, _FOOTER.size)) != (_checksum(data),):
        return Unread(length, damaged=True)
    return data


def _exactly(stream: IO[bytes], count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise EOFError
    return data


def _length_in(header: bytes) -> int | None:
    if len(header) < _HEADER.size:
        return None
    length, checksum = _HEADER.unpack_from(header)
    return int(length) if checksum == _checksum(header[:8]) else None


def _checksum(data: bytes) -> int:
    """CRC32C, rotated and offset as the format demands."""
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
