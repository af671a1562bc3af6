"""Read a zip's members, with their names as their owner saw them."""

import lzma
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.contents import members_in
from towerwatch_worker.importers.members import (
    Link,
    Member,
    Name,
    Rejection,
    is_junk,
    parse_name,
)

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_PATH_FIELD = 0x7075
_LONGEST_LINK = 4096


def zip_members(file: IO[bytes], tick: Callable[[], None]) -> Iterator[Member]:
    """In stored order, so that the file's position at each `tick` shows the progress."""
    try:
        with zipfile.ZipFile(file) as archive:
            for entry in sorted(archive.infolist(), key=lambda entry: entry.header_offset):
                text = _name_of(entry)
                name = parse_name(text)
                is_folder = text.endswith(("/", "\\")) or stat.S_ISDIR(_mode(entry))
                if not is_folder and not is_junk(name):
                    yield from _members(archive, entry, name, tick)
    except NotImplementedError as error:
        raise JobError(
            f"The zip uses a feature that cannot be read ({error}), such as the Deflate64 that "
            "Windows chooses for large folders. Pack it as a tar, or with ordinary Deflate."
        ) from error


def _mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16


def _name_of(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & _UTF8_NAME:
        return entry.orig_filename
    # Without the flag a name should be CP437, but macOS and Info-ZIP write UTF-8 all the same.
    # CP437 text is as good as never valid UTF-8: it would need box-drawing signs before accents.
    raw = entry.orig_filename.encode("cp437")
    try:
        return (_unicode_path(entry.extra, raw) or raw).decode()
    except UnicodeDecodeError:
        return entry.orig_filename


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes | None:
    """The UTF-8 name that WinRAR and others add beside one in the system's code page."""
    current = struct.pack("<BL", 1, zlib.crc32(raw_name))
    while len(extra) >= 4:
        field, size = struct.unpack_from("<HH", extra)
        value, extra = extra[4 : 4 + size], extra[4 + size :]
        if field == _UNICODE_PATH_FIELD and value.startswith(current):
            return value.removeprefix(current)
    return None


def _members(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: Name, tick: Callable[[], None]
) -> Iterator[Member]:
    if entry.flag_bits & _ENCRYPTED:
        raise JobError("The zip is encrypted. Pack it again without a password.")
    if entry.header_offset < 0:
        raise zipfile.BadZipFile("a part before the directory is missing")
    try:
        with archive.open(entry) as file:
            tick()
            if stat.S_ISLNK(_mode(entry)):
                target = file.read(_LONGEST_LINK).decode(errors="surrogateescape")
                yield Member(name, Link.symbolic(name, target))
            else:
                yield from members_in(name, file, entry.file_size, tick)
    except (EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        # Members are compressed one by one, so the others are still good.
        yield Member(name, Rejection("unreadable", f"It is damaged inside the zip: {error}"))
