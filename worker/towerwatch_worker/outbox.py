"""An attempt's reports, in order, on disk: the child adds them and the supervisor takes them.

An entry is a folder named by its sequence number, holding `report.json` and the files that the
report refers to. It is assembled under another name and renamed, so it is whole or absent.
"""

import hashlib
import os
import shutil
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from towerwatch.wire.reports import BlobRef, Checkpointed, Report

DEFAULT_CAPACITY = 4 << 30
_MOST_UNWRITTEN = 16
_REPORT: TypeAdapter[Report] = TypeAdapter(Report)


def reference_to(file: Path) -> BlobRef:
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return BlobRef(sha256=digest, size=file.stat().st_size)


class Outbox:
    def __init__(self, folder: Path, capacity: int = DEFAULT_CAPACITY) -> None:
        self._folder = folder
        self._draft = folder / "draft"
        self._capacity = capacity
        self._next = 1
        self._size_at_most = 0
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="outbox")
        self._unwritten: deque[Future[None]] = deque()
        folder.mkdir(parents=True, exist_ok=True)

    def attach(self, file: Path) -> BlobRef:
        self.catch_up()
        ref = reference_to(file)
        with file.open("rb") as stream:
            os.fsync(stream.fileno())
        self._draft.mkdir(exist_ok=True)
        file.rename(self._draft / ref.sha256)
        self._size_at_most += ref.size
        return ref

    def put(self, report: Report) -> None:
        """Only the child adds reports, from one thread."""
        self.catch_up()
        self._write(self._encoded(report))

    def put_soon(self, report: Report) -> None:
        """Another thread writes it. If that fails, a later call raises the error."""
        self.catch_up(but=_MOST_UNWRITTEN)
        earlier = self._unwritten[-1] if self._unwritten else None
        self._unwritten.append(self._writer.submit(self._write, self._encoded(report), earlier))

    def catch_up(self, but: int = 0) -> None:
        """Wait until all are written, but for so many."""
        while self._unwritten and (len(self._unwritten) > but or self._unwritten[0].done()):
            if error := self._unwritten.popleft().exception():
                wait(self._unwritten)
                self._unwritten.clear()
                raise error

    def _encoded(self, report: Report) -> bytes:
        encoded = report.model_dump_json().encode()
        self._size_at_most += len(encoded)
        return encoded

    def _write(self, report: bytes, earlier: Future[None] | None = None) -> None:
        if earlier:
            earlier.result()  # Nothing may follow a report that was lost.
        self._draft.mkdir(exist_ok=True)
        with (self._draft / "report.json").open("wb") as stream:
            stream.write(report)
            stream.flush()
            os.fsync(stream.fileno())
        self._draft.rename(self._entry(self._next))
        self._next += 1

    def wait_for_room(self, stop: threading.Event) -> None:
        while self._size_at_most > self._capacity:
            self.catch_up()
            self._size_at_most = self.size()
            if self._size_at_most > self._capacity and stop.wait(0.5):
                return

    def sequences(self) -> list[int]:
        """The entries waiting, oldest first."""
        # A listing may skip a name that appears while it is being read, yet show a later one.
        # Whatever the first listing shows, all that came before it is in the second.
        newest = max(self._listing(), default=0)
        return sorted(sequence for sequence in self._listing() if sequence <= newest)

    def read(self, sequence: int) -> Report:
        return _REPORT.validate_json((self._entry(sequence) / "report.json").read_bytes())

    def file(self, sequence: int, ref: BlobRef) -> Path:
        return self._entry(sequence) / ref.sha256

    def remove(self, sequence: int) -> None:
        doomed = self._folder / "removed"
        shutil.rmtree(doomed, ignore_errors=True)
        self._entry(sequence).rename(doomed)
        shutil.rmtree(doomed)

    def size(self) -> int:
        total = 0
        for sequence in self._listing():
            with suppress(FileNotFoundError):  # delivered meanwhile
                total += sum(file.stat().st_size for file in self._entry(sequence).iterdir())
        return total

    def shed(self, keep_every_steps: int | None) -> None:
        """When full, drop the oldest resume-only checkpoints that a later checkpoint replaces."""
        if self.size() <= self._capacity:
            return
        reports = ((sequence, self.read(sequence)) for sequence in self.sequences())
        checkpoints = [(n, report) for n, report in reports if isinstance(report, Checkpointed)]
        for sequence, report in checkpoints[:-1]:
            periodic = keep_every_steps and report.position.step % keep_every_steps == 0
            if report.scores is None and not periodic:
                self.remove(sequence)
                if self.size() <= self._capacity:
                    return

    def _entry(self, sequence: int) -> Path:
        return self._folder / f"{sequence:012d}"

    def _listing(self) -> list[int]:
        return [int(entry.name) for entry in self._folder.iterdir() if entry.name.isdigit()]
