"""Streams that are made of other streams."""

import io
from collections.abc import Callable
from typing import IO


def rejoined(head: bytes, rest: IO[bytes]) -> IO[bytes]:
    """A stream, with the bytes put back that were read to tell its kind."""
    first = io.BytesIO(head)
    return io.BufferedReader(_Reader(lambda count: first.read(count) or rest.read(count)))


def counted(stream: io.BufferedIOBase, count_in: Callable[[int], None]) -> IO[bytes]:
    def read(count: int) -> bytes:
        # Not `read`, which would lose what precedes a fault further on.
        count_in(len(data := stream.read1(count)))
        return data

    return io.BufferedReader(_Reader(read))


class _Reader(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
