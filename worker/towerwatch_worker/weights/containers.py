"""List the files of a folder, a zip or a tar. A member's name is a key, never a path on disk."""

import lzma
import posixpath
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from towerwatch_worker.weights.signatures import HEAD_BYTES, Kind, first_bytes, kind_of
from towerwatch_worker.weights.stored import WeightsError, damage_reported

_MOST_FILES = 20_000
_MOST_GROWTH = 100
"""Trained weights hardly compress, so an archive that grows more than this holds something else."""
_ALWAYS_ALLOWED_BYTES = 64 << 20
_DAMAGE = (
    *(EOFError, OSError, UnicodeError, lzma.LZMAError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error),
)


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    head: bytes
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    """Where it is, unless it is in an archive."""

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.head)

    def text(self, most_bytes: int) -> str:
        with _archive_damage(), self.open() as content:
            return content.read(most_bytes).decode("utf-8-sig", errors="replace")

    def place(self, target: Path) -> Path:
        """Where it can be read: at `target`, if it has to be unpacked."""
        if self.path:
            return self.path
        if self.size > shutil.disk_usage(target.parent).free:
            raise WeightsError(f"There is no room to unpack {self.name} ({self.size:,} bytes).")
        with _archive_damage(), self.open() as content, target.open("xb") as copy:
            shutil.copyfileobj(content, copy)
        return target


def member_at(file: Path, name: str) -> Member:
    return Member(name, file.stat().st_size, first_bytes(file), lambda: file.open("rb"), file)


def folder_members(folder: Path) -> list[Member]:
    names = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    return _listed(member_at(folder / name, name) for name in names if not _is_hidden(name))


@contextmanager
def archive_members(file: Path) -> Iterator[list[Member]]:
    """Only plain files count, so no link is ever followed."""
    most_bytes = max(_ALWAYS_ALLOWED_BYTES, _MOST_GROWTH * file.stat().st_size)
    with _archive_damage():
        archive = (
            zipfile.ZipFile(file) if kind_of(first_bytes(file)) is Kind.ZIP else _open_tar(file)
        )
    with archive:
        with _archive_damage():
            members = _listed(_within(most_bytes, _entries(archive)))
        yield [member for member in members if not _is_hidden(member.name)]


def _open_tar(file: Path) -> tarfile.TarFile:
    try:
        return tarfile.open(file)
    except tarfile.ReadError as error:  # Its message lists every compression that was tried.
        raise WeightsError(
            "This is no whole tar archive. Copy it again, or decompress it if it is a single file."
        ) from error


def _entries(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[Member]:
    if isinstance(archive, tarfile.TarFile):
        for header in archive:
            if header.isreg():
                extract = cast("Callable[[], IO[bytes]]", partial(archive.extractfile, header))
                yield _packed(header.name, header.size, extract)
        return
    for entry in archive.infolist():
        if not entry.is_dir():
            yield _packed(entry.filename, entry.file_size, partial(_open_in_zip, archive, entry))


def _open_in_zip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except RuntimeError as error:
        raise WeightsError(
            "This zip has a password, or a compression that cannot be read. Pack it as a tar."
        ) from error


def _packed(name: str, size: int, open_it: Callable[[], IO[bytes]]) -> Member:
    with open_it() as content:
        head = content.read(HEAD_BYTES)
    return Member(posixpath.normpath(name.replace("\\", "/")), size, head, open_it)


def _within(most_bytes: int, members: Iterable[Member]) -> Iterator[Member]:
    """Neither zipfile nor tarfile gives more of a member than its header declares."""
    total = 0
    for member in members:
        total += member.size
        if total > most_bytes:
            raise WeightsError(
                f"This archive unpacks to over {_MOST_GROWTH} times its size, which weights do "
                "not. Give them uncompressed."
            )
        yield member


def _listed(members: Iterable[Member]) -> list[Member]:
    listed = []
    for member in members:
        listed.append(member)
        if len(listed) > _MOST_FILES:
            raise WeightsError(f"This holds over {_MOST_FILES:,} files. Give the weights alone.")
    return listed


def _is_hidden(name: str) -> bool:
    """As `.git/...` is, and the `._model.ckpt.index` that macOS packs beside the real one."""
    return any(part.startswith(".") and part != ".." for part in name.split("/"))


def _archive_damage() -> AbstractContextManager[None]:
    return damage_reported("archive", *_DAMAGE)
