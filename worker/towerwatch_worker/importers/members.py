"""What a source of files yields. A member's name is only ever a key, never a path on disk."""

import posixpath
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from towerwatch.wire.base import made_storable
from towerwatch.wire.datasets import DatasetProblem
from towerwatch_worker.limits import in_force
from towerwatch_worker.pictures import PictureError

Name = tuple[str, ...]
"""Folders, then the file. The first part of an absolute name is `/`."""

TABLE_SUFFIXES = (".csv", ".tsv")
_PICTURE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jpeg", ".jpg"),
    *(".png", ".tif", ".tiff", ".webp"),
)
_JUNK_FILES = frozenset({"thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"})
_JUNK_FOLDERS = frozenset(
    {
        "$recycle.bin",
        ".appledouble",
        ".git",
        ".ipynb_checkpoints",
        "@eadir",
        "__macosx",
        "__pycache__",
        "system volume information",
    }
)


@dataclass(frozen=True, slots=True)
class Link:
    target: Name
    hard: bool
    """A hard link means the target as it was so far; a symbolic one, as it is in the end."""

    @classmethod
    def symbolic(cls, name: Name, target: str) -> Self:
        folder = posixpath.join("", *name[:-1])
        return cls(parse_name(posixpath.join(folder, target)), hard=False)


@dataclass(frozen=True, slots=True)
class Rejection:
    """Why a file gives no example."""

    kind: str
    message: str

    @classmethod
    def of_size(cls, size: int, *, is_scan: bool = False) -> Self:
        if is_scan:
            cause = f"It has {size:,} bytes, and so too many voxels."
            return cls("too_large", f"{cause} {in_force().stated('voxels')}")
        return cls("too_large", f"It has {size:,} bytes. {in_force().stated('file_bytes')}")

    @classmethod
    def of_picture(cls, error: PictureError) -> Self:
        remedy = f" {in_force().stated('pixels')}" * (error.fault == "too_large")
        return cls(error.fault, f"{error}{remedy}")

    @property
    def may_hide_pictures(self) -> bool:
        """It may be a whole folder, so it is listed whatever its name and place."""
        return self.kind in ("broken_link", "inaccessible")

    def of(self, file: str) -> DatasetProblem:
        return DatasetProblem(file=file, kind=self.kind, message=self.message)


@dataclass(frozen=True, slots=True)
class RecordTag:
    """What a TFRecord says of its picture."""

    number: int
    """Its place in its file, from 1."""
    label: int | str | None = None
    class_name: str | None = None
    source: str | None = None
    unlabelled: Rejection | None = None
    """What an import says of a record that has a picture and no label."""
    is_volume: bool = False
    """The member's content is then the whole record."""


@dataclass(frozen=True, slots=True)
class Member:
    name: Name
    content: bytes | Link | Rejection
    tag: RecordTag | None = None
    """With a tag, it is one record of the file `name`."""


def largest_scan() -> int:
    """Of a NIfTI file: the most voxels that a case may have, as float64, and a header."""
    return 8 * in_force().voxels + (1 << 20)


def parse_name(text: str) -> Name:
    """One spelling for a name, whichever system wrote it: macOS decomposes accents."""
    path = posixpath.normpath(made_storable(unicodedata.normalize("NFC", text.replace("\\", "/"))))
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    return ("/", *parts) if path.startswith("/") else parts


def format_name(name: Name) -> str:
    return "/" + "/".join(name[1:]) if name[:1] == ("/",) else "/".join(name)


def common_folder(names: Iterable[Name]) -> Name:
    """The folders that all these files lie in."""
    rest = iter(names)
    common = next(rest, ())[:-1]
    for name in rest:
        while name[:-1][: len(common)] != common:
            common = common[:-1]
        if not common:
            break
    return common


def has_picture_suffix(name: Name) -> bool:
    return name[-1].lower().endswith(_PICTURE_SUFFIXES)


def is_hidden(part: str) -> bool:
    """True also of `..` and `/`: like hidden folders, they can wrap but cannot be a class."""
    return part.startswith((".", "/"))


def is_junk(name: Name) -> bool:
    """Whether a system or a tool left this file. The layout judges other hidden folders."""
    if not name:
        return True
    *folders, file = (part.casefold() for part in name)
    return file.startswith(".") or file in _JUNK_FILES or not _JUNK_FOLDERS.isdisjoint(folders)
