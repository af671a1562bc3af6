"""Tell from a file's content whether it is a zip, a tar or TFRecords, and read its members."""

import bz2
import gzip
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, cast

from towerwatch.formats.record_frames import HEAD_BYTES, records_opener
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.contents import members_in
from towerwatch_worker.importers.members import Member, parse_name
from towerwatch_worker.importers.refusals import UNDERSTOOD
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.importers.tar_members import is_tar_header, tar_members
from towerwatch_worker.importers.zip_members import zip_members
from towerwatch_worker.volumes.signatures import is_nifti, other_format

_ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
_DECOMPRESSORS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\x00": lzma.open}
_OTHER_FILES = {
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xff\xd8\xff": "a single JPEG picture",
    b"\x89PNG": "a single PNG picture",
    b"<": "HTML or XML, as a failed download often is",
    b"--": "a multipart form: upload the file's bytes alone, as `curl --data-binary` does",
}
_DAMAGE = (EOFError, UnicodeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


def is_archive(file: IO[bytes]) -> bool:
    """Whether it starts like something that `read_archive` reads."""
    head = _head(file, HEAD_BYTES)
    packed = head.startswith((*_ZIP, *_DECOMPRESSORS)) or is_tar_header(head[: tarfile.BLOCKSIZE])
    return packed or records_opener(head) is not None


def read_archive(
    file: IO[bytes], filename: str, advance: Callable[[float], None]
) -> Iterator[Member]:
    """Every member but folders and junk. `advance` often hears what share has been read."""
    try:
        yield from _members(file, os.fstat(file.fileno()).st_size, filename, advance)
    except (*_DAMAGE, OSError) as error:
        # gzip and bz2 report bad data as an OSError. One from the disk has a number.
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise JobError(
            f"The archive {filename!r} is damaged or cut short ({error}). Pack or copy it again."
        ) from error


def _members(
    file: IO[bytes], size: int, filename: str, advance: Callable[[float], None]
) -> Iterator[Member]:
    def tick() -> None:
        advance(min(1, file.tell() / size))

    head, tally = _head(file, HEAD_BYTES), Tally(size)
    if records_opener(head):
        yield from members_in(parse_name(filename)[-1:] or ("records",), file, size, tick, tally)
        return
    head = head[: tarfile.BLOCKSIZE]
    if head.startswith(_ZIP):
        yield from zip_members(file, tick, tally)
        return
    with _decompressed(file, head) as stream:
        head = _head(stream, tarfile.BLOCKSIZE)
        if not is_tar_header(head):
            if remedy := other_format(head):
                raise JobError(f"The file {filename!r} is a single scan. {remedy} {UNDERSTOOD}")
            raise JobError(
                f"The file {filename!r} is not an archive that can be read: it is "
                f"{_describe(head)}. Give a zip, a tar (plain, gzip, bzip2 or xz) or a file of "
                f"TFRecords. {UNDERSTOOD}"
            )
        yield from tar_members(stream, tick, tally)


def _head(stream: IO[bytes], count: int) -> bytes:
    head = stream.read(count)
    stream.seek(0)
    return head


def _decompressed(file: IO[bytes], head: bytes) -> IO[bytes]:
    # tarfile's own stream mode checks no CRC, and stops after the first part of a pbzip2 file.
    if not is_tar_header(head):  # which starts with a name, such as "BZh"
        for magic, decompress in _DECOMPRESSORS.items():
            if head.startswith(magic):
                return cast("Callable[[IO[bytes]], IO[bytes]]", decompress)(file)
    return file


def _describe(head: bytes) -> str:
    if not head:
        return "empty"
    if is_nifti(head):
        return "a single NIfTI volume"
    known = (kind for magic, kind in _OTHER_FILES.items() if head.startswith(magic))
    return next(known, f"a file that starts with {head[:16]!r}")
