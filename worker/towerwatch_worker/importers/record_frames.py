"""Read TFRecord framing: a length, its checksum, that many bytes, and their checksum."""

import gzip
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import IO, cast

import google_crc32c

from towerwatch_worker.importers.members import LARGEST_FILE, Rejection

HEAD_BYTES = 1 << 16
"""Enough of a file for its first length to come out of gzip."""

_HEADER, _FOOTER = struct.Struct("<QI"), struct.Struct("<I")
_CHUNK = 1 << 20
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


class BrokenFramingError(Exception):
    """Nothing marks a record's start, so all that follows the fault is lost."""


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


def read_frames(stream: IO[bytes], tick: Callable[[], None]) -> Iterator[bytes | Rejection]:
    try:
        while first := stream.read(1):
            tick()
            length = _length_in(first + _exactly(stream, _HEADER.size - 1))
            if length is None:
                raise BrokenFramingError("is damaged")
            yield _frame(stream, length, tick)
    except EOFError as error:
        raise BrokenFramingError("is cut short") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BrokenFramingError(f"is damaged ({error})") from error


def _frame(stream: IO[bytes], length: int, tick: Callable[[], None]) -> bytes | Rejection:
    if length > LARGEST_FILE:
        for left in range(length + _FOOTER.size, 0, -_CHUNK):
            _exactly(stream, min(left, _CHUNK))
            tick()
        return Rejection.of_size(length, LARGEST_FILE)
    data = _exactly(stream, length)
    if _FOOTER.unpack(_exactly(stream, _FOOTER.size)) != (_checksum(data),):
        return Rejection("unreadable", "It is damaged: its checksum is wrong.")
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
