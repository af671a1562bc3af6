"""The files that jobs read, kept by their SHA-256 in a folder of capped size."""

import asyncio
import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from towerwatch.wire.reports import BlobRef
from towerwatch_worker.child.context import RetryableError
from towerwatch_worker.child.wish import Wish
from towerwatch_worker.supervisor.allotment import Demand, allot
from towerwatch_worker.supervisor.link import AttemptLink, patiently

_KEPT_FREE = 1 << 30
"""Of the disk, for checkpoints, where it is smaller than the cap supposes."""


class Cache:
    """A file is dropped only to make room, and never while it is allotted to a job."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self.folder = folder
        self._capacity = capacity
        self._demands: list[Demand] = []
        self._allotted: dict[Demand, list[BlobRef]] = {}
        self._held: dict[str, int] = {}
        """The size of each file, from the one unused for longest to the one used last."""
        self._arriving: dict[str, int] = {}
        self._changed = asyncio.Event()
        self._take_stock()
        self._reallot()

    @contextmanager
    def admitted(self, inputs: Sequence[BlobRef], shards: Sequence[BlobRef]) -> Iterator[Demand]:
        """Count a job in meanwhile. Afterwards only its shards are worth keeping."""
        demand = Demand(inputs, shards)
        self._take_stock()
        for file in (*inputs, *shards):
            if self._held.get(file.sha256, file.size) != file.size:
                self._drop(file.sha256)
        self._demands.append(demand)
        try:
            self._reallot()
            yield demand
        finally:
            self._demands.remove(demand)
            for name in _names(inputs) - self._of_running_jobs():
                self._drop(name)
            self._reallot()

    def hear(self, demand: Demand, wish: Wish) -> None:
        """Also notices a needed file that someone has deleted, which its job would wait for."""
        needed = _names(wish.needed) & self._held.keys()
        vanished = [name for name in needed if not (self.folder / name).exists()]
        if wish == demand.wish and not vanished:
            return
        for name in vanished:
            self._drop(name)
        for name in needed.difference(vanished, _names(demand.wish.needed)):
            self._held[name] = self._held.pop(name)
            os.utime(self.folder / name)
        demand.wish = wish
        self._reallot()

    def holds(self, files: Sequence[BlobRef]) -> bool:
        return all(file.sha256 in self._held for file in files)

    async def holding(self, files: Sequence[BlobRef]) -> None:
        while not self.holds(files):
            await self._changed.wait()

    async def fetch_for_ever(self, demand: Demand, link: AttemptLink) -> NoReturn:
        """Download what is allotted to the job, one file at a time. Several may run at once."""
        while True:
            if (file := self._next_to_fetch(demand)) is None:
                await self._changed.wait()
                continue
            self._arriving[file.sha256] = file.size
            try:
                await _download(link, file, self.folder)
                self._held[file.sha256] = file.size
            finally:
                del self._arriving[file.sha256]
                self._reallot()

    def _next_to_fetch(self, demand: Demand) -> BlobRef | None:
        for file in self._allotted[demand]:
            if file.sha256 not in self._held and file.sha256 not in self._arriving:
                fits = self._make_room(file.size)
                # A download that is no longer wanted gives its room back once it has ended.
                return file if fits or self._arriving.keys() <= self._wanted() else None
        return None

    def _reallot(self) -> None:
        self._allotted = allot(self._demands, self._limit())
        self._make_room(0)
        self._changed.set()
        self._changed.clear()

    def _make_room(self, size: int) -> bool:
        excess = sum(self._held.values()) + sum(self._arriving.values()) + size - self._limit()
        for name in self._most_expendable_first() if excess > 0 else []:
            excess -= self._drop(name)
            if excess <= 0:
                break
        return excess <= 0

    def _most_expendable_first(self) -> list[str]:
        """Of a set in training, the shard used last is not wanted again for longest."""
        wanted, running = self._wanted(), self._of_running_jobs()
        idle = [name for name in self._held if name not in running]
        used = [name for name in reversed(self._held) if name in running]
        return [name for name in (*idle, *used) if name not in wanted]

    def _wanted(self) -> set[str]:
        return {file.sha256 for files in self._allotted.values() for file in files}

    def _of_running_jobs(self) -> set[str]:
        return {file.sha256 for job in self._demands for file in (*job.inputs, *job.shards)}

    def _limit(self) -> int:
        disk = sum(self._held.values()) + shutil.disk_usage(self.folder).free - _KEPT_FREE
        return min(self._capacity, disk)

    def _drop(self, name: str) -> int:
        (self.folder / name).unlink(missing_ok=True)
        return self._held.pop(name, 0)

    def _take_stock(self) -> None:
        for part in self.folder.glob("*.part"):
            if part.stem not in self._arriving:
                part.unlink()
        files = {f.name: f.stat() for f in self.folder.iterdir() if f.is_file() and not f.suffix}
        self._held = {n: files[n].st_size for n in sorted(files, key=lambda n: files[n].st_mtime)}


def _names(files: Sequence[BlobRef]) -> set[str]:
    return {file.sha256 for file in files}


async def _download(link: AttemptLink, file: BlobRef, folder: Path) -> None:
    part = folder / f"{file.sha256}.part"
    try:
        await patiently(lambda: link.download(file, part))
        if await asyncio.to_thread(_synced_digest, part) != file.sha256:
            raise RetryableError(f"The file {file.sha256} arrived from the server damaged.")
        part.rename(folder / file.sha256)
    finally:
        part.unlink(missing_ok=True)


def _synced_digest(file: Path) -> str:
    with file.open("rb") as stream:
        os.fsync(stream.fileno())
        return hashlib.file_digest(stream, "sha256").hexdigest()
