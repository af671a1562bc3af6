"""Read a tar once, from start to end, so that a compressed one is decompressed once."""

import tarfile
from collections.abc import Callable, Iterator
from typing import IO, Self

from towerwatch_worker.importers.members import (
    LARGEST_FILE,
    Link,
    Member,
    Name,
    Rejection,
    is_junk,
    parse_name,
)

_END = bytes(tarfile.BLOCKSIZE)
_CHUNK = 1 << 20


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end, and would lose the rest in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from error


def is_tar_header(block: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return block == _END
    return True


def tar_members(stream: IO[bytes], tick: Callable[[], None]) -> Iterator[Member]:
    """`tick` is called between reads, so that the caller can show progress or give up."""
    with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8", tarinfo=_CheckedHeader) as tar:
        while (header := tar.next()) is not None:
            tick()
            name = parse_name(header.name)
            if not header.isdir() and not is_junk(name):
                yield Member(name, _content(tar, header, name, tick))
            # It would keep every header, even in stream mode.
            tar.members.clear()  # type: ignore[attr-defined]
    # A compressed stream's checksum is at its very end.
    _drain(stream, tick)


def _content(
    tar: tarfile.TarFile, header: tarfile.TarInfo, name: Name, tick: Callable[[], None]
) -> bytes | Link | Rejection:
    if header.islnk():
        return Link(parse_name(header.linkname), hard=True)
    if header.issym():
        return Link.symbolic(name, header.linkname)
    file = tar.extractfile(header)
    if file is None:
        return Rejection("not_a_picture", "It is a device or a pipe.")
    if header.size > LARGEST_FILE:
        if not header.issparse():
            _drain(file, tick)  # tarfile would skip it too, but with no way to stop meanwhile.
        return Rejection.of_size(header.size)
    return file.read()


def _drain(stream: IO[bytes], tick: Callable[[], None]) -> None:
    while stream.read(_CHUNK):
        tick()
