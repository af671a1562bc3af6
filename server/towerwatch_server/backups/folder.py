"""A backup's folder, which is the same whichever database and store it came from.

    manifest.json        names the database's copy. Replacing it is what makes a backup count
    database-ID.sqlite   every row
    blobs/AB/SHA256      every file that a row refers to, named by its content
    lock                 held by whoever writes or reads the folder

Whatever the manifest leads to is left alone until the next manifest is in place.
"""

import fcntl
import hashlib
import json
import os
import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from towerwatch.formats.versions import FormatError, require_version
from towerwatch_server.blobs.folder import read_and_close
from towerwatch_server.db.locks import try_lock
from towerwatch_server.errors import BackupError
from towerwatch_server.safe_files import drafting, make_private_folder, sync

_VERSION = 1
_MANIFEST = "manifest.json"
_DATABASE = r"database-[0-9a-f]{8}\.sqlite"
_SHA256 = "[0-9a-f]{64}"


class Manifest(BaseModel):
    format: Literal["towerwatch backup"] = "towerwatch backup"
    version: int = _VERSION
    towerwatch: str
    revision: str
    """Of the database's schema."""
    founded_at: datetime
    """When the server's database was first made, which tells it from other servers."""
    taken_at: datetime
    database: str = Field(pattern=f"^{_DATABASE}$")
    database_sha256: str
    files: int
    file_bytes: int
    missing_files: int


class ChangedError(Exception):
    """What was read is not what was stored."""


def checked(blocks: Iterable[bytes], sha256: str) -> Iterator[bytes]:
    """Raises after the last block, so before whoever stores them commits."""
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
        yield block
    if digest.hexdigest() != sha256:
        raise ChangedError


def blocks_of(path: Path) -> Iterator[bytes]:
    return read_and_close(path.open("rb"), 0, path.stat().st_size)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class BackupFolder:
    path: Path

    def manifest(self) -> Manifest | None:
        file = self.path / _MANIFEST
        try:
            document = json.loads(file.read_bytes())
            require_version("backup", document["version"], _VERSION)
            return Manifest.model_validate(document)
        except FileNotFoundError:
            return None
        except FormatError as error:
            raise BackupError(f"{self.path} cannot be read: {error}.") from error
        except (ValueError, LookupError, TypeError) as error:
            raise BackupError(f"{file} is damaged, or is not a Towerwatch backup's.") from error

    def blob(self, sha256: str) -> Path:
        if not re.fullmatch(_SHA256, sha256):
            raise BackupError(f"The database has {sha256!r} where a file's SHA-256 should be.")
        return self.path / "blobs" / sha256[:2] / sha256

    def add_blob(self, sha256: str, blocks: Iterable[bytes]) -> None:
        path = self.blob(sha256)
        make_private_folder(path.parent)
        with drafting(path) as draft, draft.open("wb") as file:
            file.writelines(checked(blocks, sha256))

    def new_database(self) -> Path:
        return self.path / f"database-{secrets.token_hex(4)}.sqlite"

    def commit(self, manifest: Manifest, blobs: Collection[str]) -> None:
        """All that it leads to is here by now. What it does not lead to then goes."""
        sync(self.path / "blobs")
        with drafting(self.path / _MANIFEST) as draft:
            draft.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        self.drop_other_databases(manifest)
        for file in self.path.glob("blobs/*/*"):
            if re.fullmatch(rf"{_SHA256}(\.part)?", file.name) and file.name not in blobs:
                file.unlink()

    def drop_other_databases(self, kept: Manifest | None) -> None:
        for file in self.path.iterdir():
            if re.match(_DATABASE, file.name) and (kept is None or file.name != kept.database):
                file.unlink()


@contextmanager
def writing(path: Path) -> Iterator[BackupFolder]:
    make_private_folder(path)
    # Hidden files, such as a file server's snapshots, and a disk's own folder are not in the way.
    names = {entry.name for entry in path.iterdir() if entry.name[0] != "."} - {"lost+found"}
    if names and "lock" not in names and _MANIFEST not in names:
        raise BackupError(f"{path} holds other files. Name a new folder, or an earlier backup's.")
    folder = BackupFolder(path)
    folder.manifest()  # Another program's is refused before anything is added.
    with _locked(path, os.O_RDWR | os.O_CREAT, fcntl.LOCK_EX):
        make_private_folder(path / "blobs")
        yield folder


@contextmanager
def reading(path: Path) -> Iterator[tuple[BackupFolder, Manifest]]:
    """It writes nothing, so the backup may be on a read-only disk."""
    folder, lockable = BackupFolder(path), (path / "lock").exists()
    with _locked(path, os.O_RDONLY, fcntl.LOCK_SH) if lockable else nullcontext():
        if (manifest := folder.manifest()) is None:
            raise BackupError(f"{path} holds no finished backup: it has no {_MANIFEST}.")
        yield folder, manifest


@contextmanager
def _locked(path: Path, flags: int, how: int) -> Iterator[None]:
    file = os.open(path / "lock", flags, 0o600)
    try:
        if not try_lock(file, how):
            raise BackupError(f"Another backup or restore is using {path}.")
        yield
    finally:
        os.close(file)
