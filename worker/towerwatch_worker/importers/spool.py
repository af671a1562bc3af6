"""Records on disk, in the order they arrive, until it is known which shard each belongs in."""

import hashlib
import os
from dataclasses import dataclass
from typing import IO, Self

from PIL import Image


@dataclass(frozen=True, slots=True)
class Pixels:
    """What stays in memory of a picture. Equal for equal pixels, whatever file they came in."""

    digest: bytes
    height: int
    width: int
    grey: bool

    @classmethod
    def of(cls, picture: Image.Image) -> Self:
        digest = hashlib.sha256(f"{picture.mode} {picture.width} {picture.height}\n".encode())
        digest.update(picture.tobytes())
        return cls(digest.digest(), picture.height, picture.width, picture.mode == "L")


@dataclass(frozen=True, slots=True)
class Spooled:
    pixels: Pixels
    offset: int
    length: int


@dataclass(frozen=True, slots=True)
class SpooledTable:
    """A file that may be a manifest, which cannot be told before all pictures are known."""

    offset: int
    length: int


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def add(self, pixels: Pixels, record: bytes) -> Spooled:
        spooled = Spooled(pixels, self._size, len(record))
        self._size += self._file.write(record)
        return spooled

    def add_table(self, data: bytes) -> SpooledTable:
        spooled = SpooledTable(self._size, len(data))
        self._size += self._file.write(data)
        return spooled

    def read(self, spooled: Spooled | SpooledTable) -> bytes:
        self._file.flush()
        return os.pread(self._file.fileno(), spooled.length, spooled.offset)
