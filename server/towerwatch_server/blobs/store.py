"""A folder of immutable files, under keys that the server makes."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from towerwatch_server.safe_files import sync

_BLOCK = 1 << 20


class BlobWriter:
    """Nothing reads a key until its row says `stored`, so it is written in place."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = path.open("xb")

    def write(self, data: bytes) -> None:
        self._file.write(data)

    def commit(self) -> None:
        """Returns once the file would survive a power cut."""
        with self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        for folder in self._path.parents[:2]:
            sync(folder)

    def abort(self) -> None:
        self._path.unlink(missing_ok=True)
        self._file.close()


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(mode=0o700, exist_ok=True)

    def create(self, key: str) -> BlobWriter:
        path = self._path(key)
        path.parent.mkdir(exist_ok=True)
        return BlobWriter(path)

    def read(self, key: str, start: int, end: int) -> Iterator[bytes]:
        return read_and_close(self._path(key).open("rb"), start, end)

    def read_at_once(self, key: str, start: int, end: int) -> bytes:
        """Joining the blocks of `read` would hold and copy each byte twice."""
        with self._path(key).open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def size(self, key: str) -> int | None:
        try:
            return self._path(key).stat().st_size
        except FileNotFoundError:
            return None

    def delete(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def all_keys(self) -> Iterator[str]:
        return (path.name for path in self._root.glob("??/*"))

    def _path(self, key: str) -> Path:
        return self._root / key[:2] / key


def read_and_close(file: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        while block := file.read(min(_BLOCK, end - file.tell())):
            yield block
