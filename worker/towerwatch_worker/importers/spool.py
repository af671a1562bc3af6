"""Records on disk, in the order they arrive, until it is known which shard each belongs in."""

import hashlib
import os
import struct
import threading
from dataclasses import dataclass
from typing import IO, NamedTuple, Self

from PIL import Image

_SPOOLED = struct.Struct("<32sII?QQ")
_LONGEST_READ = 1 << 30
"""Linux cuts one short at just under 2 GiB."""


class Pixels(NamedTuple):
    """What is remembered of a picture. Equal for equal pixels, whatever file they came in."""

    digest: bytes
    height: int
    width: int
    grey: bool

    @classmethod
    def of(cls, picture: Image.Image, raw: bytes) -> Self:
        digest = hashlib.sha256(f"{picture.mode} {picture.width} {picture.height}\n".encode())
        digest.update(raw)
        return cls(digest.digest(), picture.height, picture.width, picture.mode == "L")


@dataclass(frozen=True, slots=True)
class Spooled:
    pixels: Pixels
    offset: int
    length: int

    def pack(self) -> bytes:
        return _SPOOLED.pack(*self.pixels, self.offset, self.length)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        digest, height, width, grey, offset, length = _SPOOLED.unpack(data)
        return cls(Pixels(digest, height, width, grey), offset, length)


@dataclass(frozen=True, slots=True)
class SpooledTable:
    """A file that may be a manifest, which cannot be told before all pictures are known."""

    offset: int
    length: int


@dataclass(frozen=True, slots=True)
class SpooledScan:
    """A file or a record of a data set of volumes, as it came."""

    offset: int
    length: int


class Spool:
    """Threads add to it as they finish, so an offset tells records apart but gives no order."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0
        self._lock = threading.Lock()

    def add(self, pixels: Pixels, record: bytes) -> Spooled:
        return Spooled(pixels, self.append(record), len(record))

    def add_table(self, data: bytes) -> SpooledTable:
        return SpooledTable(self.append(data), len(data))

    def add_scan(self, data: bytes) -> SpooledScan:
        return SpooledScan(self.append(data), len(data))

    def read(self, offset: int, length: int) -> bytes:
        if length > _LONGEST_READ:
            half = length // 2
            return self.read(offset, half) + self.read(offset + half, length - half)
        self._file.flush()
        return os.pread(self._file.fileno(), length, offset)

    def append(self, data: bytes) -> int:
        """Returns the offset."""
        with self._lock:
            offset = self._size
            self._size += self._file.write(data)
        return offset
