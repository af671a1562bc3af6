"""Make files that only their owner can read, and that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def make_private_folder(path: Path) -> None:
    """One that exists keeps the rights that its owner gave it."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def make_private_file(path: Path) -> None:
    path.touch(mode=0o600, exist_ok=False)


def sync(path: Path) -> None:
    """A file's contents, or a folder's names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """An empty private file, which becomes `path` if the block ends well."""
    with scratch_file(path.with_name(f"{path.name}.part")) as draft:
        yield draft
        sync(draft)
        draft.replace(path)
        sync(path.parent)


@contextmanager
def scratch_file(path: Path) -> Iterator[Path]:
    """Empty and private. It takes the place of one that a killed process has left."""
    _remove(path)
    make_private_file(path)
    try:
        yield path
    finally:
        _remove(path)


def _remove(draft: Path) -> None:
    """SQLite would play a dead writer's journal into the next file of that name."""
    for suffix in ("-journal", "-wal", "-shm", ""):
        draft.with_name(draft.name + suffix).unlink(missing_ok=True)
