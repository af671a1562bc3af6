"""Read a tar once, from start to end, so that a compressed one is decompressed once."""

import tarfile
from collections.abc import Callable, Iterator
from typing import IO

from towerwatch_worker.importers.contents import members_in
from towerwatch_worker.importers.members import (
    Link,
    Member,
    Name,
    Rejection,
    is_junk,
    parse_name,
)
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.importers.tar_headers import CheckedHeader, count_header

_END = bytes(tarfile.BLOCKSIZE)
_CHUNK = 1 << 20


def is_tar_header(block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return block == _END
    return True


def tar_members(stream: IO[bytes], tick: Callable[[], None], tally: Tally) -> Iterator[Member]:
    """`tick` is called between reads, so that the caller can show progress or give up."""
    with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8", tarinfo=CheckedHeader) as tar:
        while (header := tar.next()) is not None:
            tick()
            count_header(header, tally)
            name = parse_name(header.name)
            if not header.isdir() and not is_junk(name):
                yield from _members(tar, header, name, tick, tally)
            # It would keep every header, even in stream mode.
            tar.members.clear()  # type: ignore[attr-defined]
    # A compressed stream's checksum is at its very end.
    while rest := stream.read(_CHUNK):
        tally.unpacked(len(rest))
        tick()


def _members(
    tar: tarfile.TarFile,
    header: tarfile.TarInfo,
    name: Name,
    tick: Callable[[], None],
    tally: Tally,
) -> Iterator[Member]:
    if header.islnk() or header.issym():
        tally.link(header.name + header.linkname)
    if header.islnk():
        yield Member(name, Link(parse_name(header.linkname), hard=True))
    elif header.issym():
        yield Member(name, Link.symbolic(name, header.linkname))
    elif (file := tar.extractfile(header)) is None:
        yield Member(name, Rejection("not_a_picture", "It is a device or a pipe."))
    else:
        yield from members_in(name, file, header.size, tick, tally)
        if not header.issparse():
            _drain(file, tick)  # tarfile would skip the rest too, but with no way to stop.


def _drain(stream: IO[bytes], tick: Callable[[], None]) -> None:
    while stream.read(_CHUNK):
        tick()
