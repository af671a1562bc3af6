"""Hold back some of the disk, so that when it is full there is still room to delete things."""

import errno
import logging
import math
import os
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO

from towerwatch.wire.limits import Limits
from towerwatch_server.errors import DiskFullError

log = logging.getLogger(__name__)

_AMPLE_BYTES = 4 << 30
_AMPLE_SECONDS = 0.25
"""No disk takes that much in this time."""


class Disk:
    """The reserve is a file with no name, so it is in no backup and goes with the process."""

    def __init__(self, home: Path, limits: Limits) -> None:
        self._home, self._limits = home, limits
        self._margin = limits.reserve_bytes // 4
        self._reserve: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._was_full = False
        self._ample_until = -math.inf

    @property
    def is_far_from_full(self) -> bool:
        """As `is_full` found it a moment ago. Unlike that, this never waits for the disk."""
        return time.monotonic() < self._ample_until

    def is_full(self) -> bool:
        """Gives up the reserve when the disk has filled, and takes it again when there is room."""
        with self._lock:
            free = free_bytes(self._home)
            if self._reserve is not None and free < self._margin:
                self.close()
            # With some to spare, or the next write would fill the disk again.
            elif self._reserve is None and free >= self._limits.reserve_bytes + 2 * self._margin:
                self._reserve = _allocated(self._home, self._limits.reserve_bytes)
            full = self._reserve is None
            if full and not self._was_full:
                log.error("The disk of %s is full. Nothing new is stored.", self._home)
            elif self._was_full and not full:
                log.warning("The disk of %s has room again.", self._home)
            self._was_full = full
            is_ample = not full and free > self._limits.reserve_bytes + _AMPLE_BYTES
            self._ample_until = time.monotonic() + _AMPLE_SECONDS if is_ample else -math.inf
            return full

    def room(self) -> int:
        """A file leaves the margin alone, so one that is too large fills the disk for no one."""
        return 0 if self.is_full() else max(0, free_bytes(self._home) - 2 * self._margin)

    def require_room(self, size: int) -> None:
        if self.is_full():
            raise DiskFullError
        if size > self.room():
            raise DiskFullError(
                "The server's disk has no room for this file, which was not stored."
            )

    def close(self) -> None:
        if self._reserve is not None:
            self._reserve.close()
            self._reserve = None


def free_bytes(folder: Path) -> int:
    """Some file systems, such as many in user space, give 0 for every figure."""
    usage = shutil.disk_usage(folder)
    return usage.free if usage.total else sys.maxsize


def _allocated(folder: Path, size: int) -> IO[bytes] | None:
    """None if there is no room after all, as under a quota."""
    file = None
    try:
        file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        _fill(file, size)
    except OSError:
        if file is not None:
            file.close()
        return None
    return file


def _fill(file: IO[bytes], size: int) -> None:
    """macOS cannot allocate without writing, and neither can some file systems."""
    if hasattr(os, "posix_fallocate"):
        try:
            return os.posix_fallocate(file.fileno(), 0, size)
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
                raise
    return file.writelines(bytes(1 << 20) for _ in range(size >> 20))
