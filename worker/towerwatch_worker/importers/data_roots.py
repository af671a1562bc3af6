"""The only way in which an import opens the worker's own files: inside its data roots."""

import errno
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from towerwatch_worker.child.context import JobError

# With O_PATH a folder may be passed through that may not be listed.
_PASSING = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY


class OutsideError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EACCES, "it leads outside the worker's data roots")


class DataRoots:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._named = roots
        self._real = [Path(os.path.realpath(root)) for root in roots]

    def locate(self, asked: str) -> Path:
        """An absolute path, or one that is relative to exactly one of the roots."""
        roots = ", ".join(map(str, self._named)) or "none"
        found = {}
        for candidate in (root / asked for root in self._named):
            try:
                # Whether there is anything outside is not told either.
                if os.path.lexists(real := self.resolve(candidate)):
                    found[real] = candidate
            except OutsideError as error:
                raise JobError(f"{asked} leads outside the data roots ({roots}).") from error
        if not found:
            raise JobError(f"The worker can see no {asked} in its data roots ({roots}).")
        if len(found) > 1:
            raise JobError(f"{asked} is in several data roots ({roots}). Give its path in full.")
        return found.popitem()[1]

    def resolve(self, path: Path) -> Path:
        real = Path(os.path.realpath(path))
        self._root_of(real)
        return real

    def open_file(self, real: Path) -> IO[bytes]:
        descriptor = self._open(real, os.O_RDONLY | os.O_NONBLOCK)  # A pipe would wait for ever.
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError(errno.EINVAL, "it is not an ordinary file")
        return os.fdopen(descriptor, "rb")

    def names_in(self, real: Path) -> list[str]:
        descriptor = self._open(real, os.O_RDONLY | os.O_DIRECTORY)
        try:
            return sorted(os.listdir(descriptor))  # noqa: PTH208 - pathlib takes no descriptor
        finally:
            os.close(descriptor)

    def _open(self, real: Path, flags: int) -> int:
        """Part by part, following no link: one may have been planted since `resolve`."""
        root = self._root_of(real)
        *folders, last = real.relative_to(root).parts or (".",)
        parent = os.open(root, _PASSING)
        try:
            for folder in folders:
                inner = os.open(folder, _PASSING | os.O_NOFOLLOW, dir_fd=parent)
                os.close(parent)
                parent = inner
            return os.open(last, flags | os.O_NOFOLLOW, dir_fd=parent)
        finally:
            os.close(parent)

    def _root_of(self, real: Path) -> Path:
        # `realpath` gives up at a loop of links, so its result is not trusted to be free of `..`.
        for root in self._real if ".." not in real.parts else ():
            if real.is_relative_to(root):
                return root
        raise OutsideError
