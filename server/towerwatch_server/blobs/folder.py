"""A store in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from towerwatch_server.blobs.store import BLOCK, LABEL, path_of
from towerwatch_server.safe_files import drafting, sync


class FolderWriter:
    """Nothing reads a key until its row says `stored`, so it is written in place."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("xb")

    def write(self, data: bytes) -> None:
        self._file.write(data)

    def commit(self) -> None:
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        for folder in self._path.parents[:2]:
            sync(folder)

    def abort(self) -> None:
        self._path.unlink(missing_ok=True)
        self._file.close()


class FolderStore:
    reads_at_once = 1
    most_unsized_bytes: int | None = None

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        # Not its parents: they are missing when a volume is not mounted.
        root.mkdir(mode=0o700, exist_ok=True)

    def __str__(self) -> str:
        return str(self.root)

    def create(self, key: str, size: int | None = None) -> FolderWriter:  # noqa: ARG002
        path = self.root / path_of(key)
        path.parent.mkdir(exist_ok=True)
        return FolderWriter(path)

    def read(self, key: str, size: int, start: int, end: int) -> Iterator[bytes]:
        return read_and_close(self._open(key, size), start, end)

    def read_at_once(self, key: str, size: int, start: int, end: int) -> bytes:
        with self._open(key, size) as file:
            file.seek(start)
            return file.read(end - start)

    def delete(self, key: str) -> None:
        (self.root / path_of(key)).unlink(missing_ok=True)

    def all_keys(self) -> Iterator[str]:
        return (path.name for path in self.root.glob("??/*"))

    def read_label(self) -> bytes | None:
        try:
            return (self.root / LABEL).read_bytes()
        except FileNotFoundError:
            return None

    def write_label(self, label: bytes) -> None:
        with drafting(self.root / LABEL) as draft:
            draft.write_bytes(label)

    def _open(self, key: str, size: int) -> BinaryIO:
        path = self.root / path_of(key)
        if path.stat().st_size != size:
            raise FileNotFoundError(key)
        return path.open("rb")


def read_and_close(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        while block := file.read(min(BLOCK, end - file.tell())):
            yield block
