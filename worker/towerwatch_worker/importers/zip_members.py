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
    format_name,
    is_junk,
    parse_name,
)
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.importers.zip_directory import Entry, entries_of, extra_fields, open_entry

_UTF8_NAME = 0x800
_UNICODE_PATH_FIELD = 0x7075
_LONGEST_LINK = 4096


def zip_members(file: IO[bytes], tick: Callable[[], None], tally: Tally) -> Iterator[Member]:
    """In stored order, so that the file's position at each `tick` shows the progress."""
    try:
        for entry, limit in entries_of(file, tally):
            text = name_of(entry)
            name = parse_name(text)
            is_folder = text.endswith(("/", "\\")) or stat.S_ISDIR(entry.mode)
            if not is_folder and not is_junk(name):
                yield from _members(file, entry, limit, name, tick, tally)
    except NotImplementedError as error:
        raise JobError(
            f"The zip uses a feature that cannot be read ({error}), such as the Deflate64 that "
            "Windows chooses for large folders. Pack it as a tar, or with ordinary Deflate."
        ) from error


def name_of(entry: Entry) -> str:
    if entry.flags & _UTF8_NAME:
        return entry.name.decode()
    # Without the flag a name should be CP437, but macOS and Info-ZIP write UTF-8 all the same.
    # CP437 text is as good as never valid UTF-8: it would need box-drawing signs before accents.
    try:
        return (_unicode_path(entry) or entry.name).decode()
    except UnicodeDecodeError:
        return entry.name.decode("cp437")


def _unicode_path(entry: Entry) -> bytes | None:
    """The UTF-8 name that WinRAR and others add beside one in the system's code page."""
    for value in extra_fields(entry.extra, _UNICODE_PATH_FIELD):
        if value.startswith(current := struct.pack("<BL", 1, zlib.crc32(entry.name))):
            return value.removeprefix(current)
    return None


def _members(
    archive: IO[bytes], entry: Entry, limit: int, name: Name, tick: Callable[[], None], tally: Tally
) -> Iterator[Member]:
    if entry.is_encrypted:
        raise JobError("The zip is encrypted. Pack it again without a password.")
    try:
        with open_entry(archive, entry, limit) as file:
            tick()
            if stat.S_ISLNK(entry.mode):
                target = file.read(_LONGEST_LINK).decode(errors="surrogateescape")
                tally.link(format_name(name) + target)
                yield Member(name, Link.symbolic(name, target))
            else:
                yield from members_in(name, file, entry.size, tick, tally)
    except (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        # bz2 reports bad data as an OSError. One from the disk has a number.
        if isinstance(error, OSError) and error.errno is not None:
            raise
        # Members are compressed one by one, so the others are still good.
        yield Member(name, Rejection("unreadable", f"It is damaged inside the zip: {error}"))
