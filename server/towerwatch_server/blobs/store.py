"""What the server asks of a place that keeps immutable files, under keys that it makes."""

import errno
import uuid
from collections.abc import Iterable, Iterator
from typing import Protocol

BLOCK = 1 << 20
LABEL = "store.json"
"""The one file that is not a blob. It says whose the others are."""


class Writer(Protocol):
    def write(self, data: bytes) -> None: ...

    def commit(self) -> None:
        """Returns once the file would survive a power cut."""

    def abort(self) -> None:
        """Take back what was written, as far as that can be done."""


class Store(Protocol):
    """Any call may wait for a network, and raise `StoreUnavailableError`.

    So none belongs in a transaction, or on the event loop. `str` gives the store's place.
    """

    reads_at_once: int
    """How many it pays for one request to make side by side."""
    most_unsized_bytes: int | None
    """The bound, if any, on a file whose size is not given beforehand."""

    def create(self, key: str, size: int | None = None) -> Writer:
        """`size` is how much will be written, if that is known."""

    def read(self, key: str, size: int, start: int, end: int) -> Iterator[bytes]:
        """Raises `FileNotFoundError` at once, unless there is such a file of that size."""

    def read_at_once(self, key: str, size: int, start: int, end: int) -> bytes:
        """Joining the blocks of `read` would hold and copy each byte twice."""

    def delete(self, key: str) -> None:
        """Whether or not it is there."""

    def all_keys(self) -> Iterator[str]: ...

    def read_label(self) -> bytes | None: ...

    def write_label(self, label: bytes) -> None:
        """Wholly or not at all."""


def path_of(key: str) -> str:
    """The same in every store, so that any tool can copy one to another."""
    return f"{key[:2]}/{key}"


def put(store: Store, key: str, size: int, blocks: Iterable[bytes]) -> None:
    writer = store.create(key, size)
    try:
        for block in blocks:
            writer.write(block)
        writer.commit()
    except BaseException:
        writer.abort()
        raise


def try_out(store: Store) -> None:
    """Write a small file, read it back and delete it."""
    key = uuid.uuid4().hex
    put(store, key, len(key), [key.encode()])
    try:
        if store.read_at_once(key, len(key), 0, len(key)) != key.encode():
            raise OSError(errno.EIO, "A file that was just written reads back changed")
    finally:
        store.delete(key)
