"""Append entries to a spool. Each is with the operating system before the call returns.

So memory does not grow in an outage, and a killed script leaves all that it logged. An entry is
a line of JSON, one of:

    ["points", step, time, {name: value}]
    ["request", what it is in words, method, route under the run's, body]
    ["file", name, the copy's name]
"""

import json
import logging
import os
import secrets
import threading
import time
from collections import deque
from io import FileIO
from pathlib import Path

from pydantic_core import to_json

SEGMENT_BYTES = 1 << 18
"""A batch is at most a segment, and thrice that as a request. nginx by default refuses 1 MB."""
MOST_HELD_BYTES = 16 << 20

_encode = json.JSONEncoder(separators=(",", ":")).encode
_log = logging.getLogger("towerwatch")


class Journal:
    """For one process, and any of its threads."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.dropped = 0
        """Entries that neither the disk nor memory had room for."""
        self._writer = f"{time.time_ns()}.{secrets.token_hex(4)}"
        self._segments = self._size = 0
        self._file: FileIO | None = None
        self._held: deque[bytes] = deque()
        self._held_bytes = 0
        self._failing = False
        # Re-entrant, because a script's signal handler may log too.
        self._lock = threading.RLock()
        self._writing = False

    @property
    def held(self) -> int:
        """Entries that wait in memory for room on the disk."""
        return len(self._held) if self._failing else 0

    def append(self, *entry: object) -> None:
        self._append((_encode(entry) + "\n").encode())

    def append_points(self, step: int, values: dict[str, float]) -> None:
        """With the time, to the millisecond. This encoder takes a fifth of the time of Python's."""
        self._append(to_json(("points", step, time.time_ns() // 10**6 / 1000, values)) + b"\n")

    def _append(self, line: bytes) -> None:
        with self._lock:
            if self._failing and self._held_bytes + len(line) > MOST_HELD_BYTES:
                self._write_held()
            if self._failing and self._held_bytes + len(line) > MOST_HELD_BYTES:
                if not self.dropped:
                    _log.warning(
                        "towerwatch: The disk is still full. Logged values are being lost."
                    )
                self.dropped += 1
                return
            self._held.append(line)
            self._held_bytes += len(line)
            self._write_held()

    def catch_up(self) -> None:
        """Try the disk again, unless a call is doing so now."""
        if self._held and self._lock.acquire(blocking=False):
            try:
                self._write_held()
            finally:
                self._lock.release()

    def close(self) -> None:
        """Unless a call is writing now. The next entry would begin a new segment."""
        if self._lock.acquire(blocking=False):
            try:
                file, self._file = self._file, None
                if file is not None:
                    file.close()
            finally:
                self._lock.release()

    def _write_held(self) -> None:
        if self._writing:
            return
        try:
            self._writing = True
            while self._held:
                self._write_next()
            self._failing = False
        except OSError as error:
            if not self._failing:
                message = "towerwatch: Cannot write to %s (%s). Holding what is logged in memory."
                _log.warning(message, self.folder, error.strerror)
            self._failing = True
        finally:
            self._writing = False

    def _write_next(self) -> None:
        if self._file is None or self._size >= SEGMENT_BYTES:
            self.close()
            path = self.folder / f"{self._writer}-{self._segments + 1:09}.jsonl"
            self._file, self._size = FileIO(path, "a"), 0
            self._segments += 1
        # Taken off first: Ctrl-C may then cost the call that it interrupts, but repeats nothing.
        line, done = self._held.popleft(), 0
        try:
            while done < len(line):
                done += os.write(self._file.fileno(), line[done:])
        except OSError:
            self._held.appendleft(line)
            if done:
                self.close()  # Half a line is passed over only at a segment's end.
            raise
        self._size += done
        self._held_bytes -= done
