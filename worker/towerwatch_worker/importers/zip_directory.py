"""Go through a zip's directory entry by entry. `ZipFile` would hold 500 bytes for each at once."""

import bz2
import lzma
import os
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, cast
from zipfile import ZIP_BZIP2, ZIP_LZMA, ZIP_STORED, BadZipFile, ZipExtFile, ZipInfo

import numpy as np

from towerwatch_worker.importers.streams import rejoined
from towerwatch_worker.importers.tally import Tally

# The records of PKWARE's APPNOTE, section 4.3, without the fields that are not needed.
_END = struct.Struct("<4s8xLL2x")
_END_64 = struct.Struct("<4s36xQQ4s16x")
"""With the locator that follows it."""
_ENTRY = struct.Struct("<4s4xHH4xLLLHHH4xLL")
_LOCAL = struct.Struct("<4s22xHH")
_LONGEST_COMMENT = 0xFFFF
_ZIP64_FIELD, _IN_ZIP64_FIELD = 0x0001, 0xFFFFFFFF
_ENCRYPTED, _LZMA_END_MARKED, _PATCH = 0x1, 0x2, 0x20


@dataclass(frozen=True, slots=True)
class Entry:
    name: bytes
    extra: bytes
    flags: int
    mode: int
    method: int
    checksum: int
    size: int
    packed_size: int
    offset: int
    """Of the member's own header."""

    @property
    def is_encrypted(self) -> bool:
        return bool(self.flags & _ENCRYPTED)


def entries_of(file: IO[bytes], tally: Tally) -> Iterator[tuple[Entry, int]]:
    """Once all are counted: in stored order, each with the offset of what follows it."""
    start, end, shift = _find_directory(file)
    places, offsets, place = array("q"), array("q"), start
    while place < end:
        places.append(place)
        entry, place = _entry_at(file, place, shift)
        tally.member(entry.size)
        if not 0 <= entry.offset < start:
            raise BadZipFile("a part before the directory is missing")
        offsets.append(entry.offset)
    order = np.argsort(offsets, kind="stable")
    for rank, number in enumerate(order, start=1):
        limit = offsets[order[rank]] if rank < len(order) else start
        yield _entry_at(file, places[number], shift)[0], limit


def open_entry(file: IO[bytes], entry: Entry, limit: int) -> IO[bytes]:
    """The member's content, whose checksum is checked at its end."""
    if entry.flags & _PATCH:  # Refused as `zipfile` refuses any feature that it lacks.
        raise NotImplementedError("patched data")
    file.seek(entry.offset)
    name_length, extra_length = _unpack(_LOCAL, file.read(_LOCAL.size), b"PK\x03\x04")
    if file.read(name_length) != entry.name:
        raise BadZipFile("its header and the directory give different names")
    # Members that share their bytes are how a small zip unpacks to petabytes.
    if file.seek(extra_length, os.SEEK_CUR) + entry.packed_size > limit:
        raise BadZipFile("it overlaps the next member")
    info = ZipInfo(entry.name.decode(errors="replace"))
    info.compress_type, info.CRC = entry.method, entry.checksum
    info.file_size, info.compress_size = entry.size, entry.packed_size
    if entry.method in (ZIP_BZIP2, ZIP_LZMA):
        # zipfile inflates these by the block, and a block of 4 KiB can make gigabytes.
        file = _inflating(file, entry)
        info.compress_type, info.compress_size = ZIP_STORED, entry.size
    return cast("IO[bytes]", ZipExtFile(file, "r", info))


def _inflating(file: IO[bytes], entry: Entry) -> IO[bytes]:
    if entry.method == ZIP_BZIP2:
        return cast("IO[bytes]", bz2.open(rejoined(b"", file)))
    # The stream of a .lzma file, with a version before its 5 bytes of properties and no size after.
    size = -1 if entry.flags & _LZMA_END_MARKED else entry.size
    head = file.read(9)[4:] + (size % 2**64).to_bytes(8, "little")
    return cast("IO[bytes]", lzma.open(rejoined(head, file), format=lzma.FORMAT_ALONE))


def extra_fields(extra: bytes, wanted: int) -> Iterator[bytes]:
    while len(extra) >= 4:
        field, size = struct.unpack_from("<HH", extra)
        value, extra = extra[4 : 4 + size], extra[4 + size :]
        if field == wanted:
            yield value


def _find_directory(file: IO[bytes]) -> tuple[int, int, int]:
    """Its start and end, and how far everything lies from where the zip says."""
    most = _END_64.size + _END.size + _LONGEST_COMMENT
    base = file.seek(max(0, file.seek(0, os.SEEK_END) - most))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06", 0, max(0, len(tail) - _END.size + 4))
    if end < 0:
        raise BadZipFile("its directory is missing")
    _, size, stated = _END.unpack_from(tail, end)
    if end >= _END_64.size:
        magic, *large, locator = _END_64.unpack_from(tail, end - _END_64.size)
        if (magic, locator) == (b"PK\x06\x06", b"PK\x06\x07"):
            (size, stated), end = large, end - _END_64.size
    if (start := base + end - size) < 0:
        raise BadZipFile("its directory starts before the file")
    return start, base + end, start - stated


def _entry_at(file: IO[bytes], place: int, shift: int) -> tuple[Entry, int]:
    """And the next one's place. The file's position, which shows the progress, stays."""
    fixed = _unpack(_ENTRY, os.pread(file.fileno(), _ENTRY.size, place), b"PK\x01\x02")
    flags, method, checksum, packed_size, size, *lengths, attributes, offset = fixed
    rest = os.pread(file.fileno(), lengths[0] + lengths[1], place + _ENTRY.size)
    name, extra = rest[: lengths[0]], rest[lengths[0] :]
    if _IN_ZIP64_FIELD in (size, packed_size, offset):
        size, packed_size, offset = _widened((size, packed_size, offset), extra)
    mode = attributes >> 16
    entry = Entry(name, extra, flags, mode, method, checksum, size, packed_size, offset + shift)
    return entry, place + _ENTRY.size + sum(lengths)


def _widened(numbers: tuple[int, ...], extra: bytes) -> Iterator[int]:
    """Those that do not fit in 32 bits follow one another in an extra field."""
    wide = next(extra_fields(extra, _ZIP64_FIELD), b"")
    for number in numbers:
        if number != _IN_ZIP64_FIELD:
            yield number
        elif len(wide) < 8:
            raise BadZipFile("a Zip64 field is cut short")
        else:
            yield int.from_bytes(wide[:8], "little")
            wide = wide[8:]


def _unpack(layout: struct.Struct, data: bytes, magic: bytes) -> tuple[int, ...]:
    if len(data) < layout.size or not data.startswith(magic):
        raise BadZipFile("a header is not where it should be")
    return layout.unpack(data)[1:]
