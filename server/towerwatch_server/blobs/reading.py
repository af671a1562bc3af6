"""Read a blob. Nothing is asked of the store until bytes are wanted, and then only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from towerwatch_server.backend import Backend
from towerwatch_server.blobs.store import Store
from towerwatch_server.db.database import Row
from towerwatch_server.errors import DamagedError
from towerwatch_server.http.downloads import Download


@dataclass(frozen=True)
class StoredFile:
    """It never changes, so this can be a cache's key."""

    store: Store
    key: str
    size: int

    def stream(self, start: int, end: int) -> Iterator[bytes]:
        # A reply that broke off would look like a network fault, and be asked for again for ever.
        with self._whole():
            return self.store.read(self.key, self.size, start, end)

    def read(self, start: int, end: int) -> bytes:
        with self._whole():
            return self.store.read_at_once(self.key, self.size, start, end)

    @contextmanager
    def _whole(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise DamagedError(
                f"The server's file {self.key} is missing or has the wrong size. Restore it from a "
                "backup; if it is a data set's, importing that again also works."
            ) from None


def file_of(backend: Backend, blob: Row) -> StoredFile:
    return StoredFile(backend.store, blob.key, blob.size)


def as_download(backend: Backend, blob: Row) -> Download:
    return Download(blob.size, blob.sha256, file_of(backend, blob).stream)


def read_whole(backend: Backend, blob: Row) -> bytes:
    return file_of(backend, blob).read(0, blob.size)
