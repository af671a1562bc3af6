"""List the files of a folder, a zip or a tar. A member's name is a key, never a path on disk."""

import lzma
import posixpath
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.importers.tar_headers import CheckedHeader, count_header
from towerwatch_worker.importers.zip_directory import Entry, entries_of, open_entry
from towerwatch_worker.importers.zip_members import name_of
from towerwatch_worker.weights.signatures import HEAD_BYTES, Kind, first_bytes, kind_of
from towerwatch_worker.weights.stored import WeightsError, damage_reported

_MOST_FILES = 20_000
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
    """Only plain files count, so no link is ever followed. One is read at a time."""
    tally = Tally(file.stat().st_size)
    with ExitStack() as stack:
        with _archive_damage():
            if kind_of(first_bytes(file)) is Kind.ZIP:
                entries = _of_zip(stack.enter_context(file.open("rb")), tally)
            else:
                entries = _of_tar(stack.enter_context(_open_tar(file)), tally)
            try:
                members = _listed(entries)
            except JobError as excess:
                raise WeightsError(str(excess)) from excess
        yield [member for member in members if not _is_hidden(member.name)]


def _open_tar(file: Path) -> tarfile.TarFile:
    try:
        return tarfile.open(file, tarinfo=CheckedHeader)
    except tarfile.ReadError as error:  # Its message lists every compression that was tried.
        raise WeightsError(
            "This is no whole tar archive. Copy it again, or decompress it if it is a single file."
        ) from error


def _of_tar(archive: tarfile.TarFile, tally: Tally) -> Iterator[Member]:
    while (header := archive.next()) is not None:
        count_header(header, tally)
        # tarfile would keep every header, and a member keeps its own.
        archive.members.clear()  # type: ignore[attr-defined]
        header.pax_headers = {}
        if header.isreg():
            extract = cast("Callable[[], IO[bytes]]", partial(archive.extractfile, header))
            yield _packed(header.name, header.size, extract)


def _of_zip(archive: IO[bytes], tally: Tally) -> Iterator[Member]:
    for entry, end in entries_of(archive, tally):
        if not (name := name_of(entry)).endswith("/"):
            yield _packed(name, entry.size, partial(_open_in_zip, archive, entry, end))


def _open_in_zip(archive: IO[bytes], entry: Entry, end: int) -> IO[bytes]:
    with suppress(NotImplementedError):
        if not entry.is_encrypted:
            return open_entry(archive, entry, end)
    raise WeightsError(
        "This zip has a password, or a compression that cannot be read. Pack it as a tar."
    )


def _packed(name: str, size: int, open_it: Callable[[], IO[bytes]]) -> Member:
    with open_it() as content:
        head = content.read(HEAD_BYTES)
    return Member(posixpath.normpath(name.replace("\\", "/")), size, head, open_it)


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
