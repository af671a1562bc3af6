"""The files that jobs read, kept by their SHA-256 so that a data set is fetched once."""

import asyncio
import hashlib
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from towerwatch.wire.protocol import JobOrder
from towerwatch.wire.reports import BlobRef
from towerwatch_worker.child.context import RetryableError
from towerwatch_worker.supervisor.link import AttemptLink, patiently


class Cache:
    """Files in use are never dropped, so one data set larger than `capacity` still trains."""

    def __init__(self, folder: Path, capacity: int) -> None:
        self.folder = folder
        self._capacity = capacity
        self._users: Counter[str] = Counter()
        self._fetching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @contextmanager
    def reserved(self, job: JobOrder) -> Iterator[None]:
        """Keep the job's inputs meanwhile. Afterwards only a data set's files are worth keeping."""
        names = Counter({ref.sha256 for ref in job.inputs()})
        self._users += names
        try:
            yield
        finally:
            self._users -= names
            lasting = [job.dataset.index, *job.dataset.shards] if job.kind == "train" else []
            for name in names.keys() - self._users.keys():
                self._fetching.pop(name, None)
                (self.folder / f"{name}.part").unlink(missing_ok=True)
            for name in names.keys() - self._users.keys() - {ref.sha256 for ref in lasting}:
                (self.folder / name).unlink(missing_ok=True)
            self._make_room(0)

    async def fetch(self, link: AttemptLink, refs: Sequence[BlobRef]) -> None:
        self._make_room(sum(ref.size for ref in refs if not self._holds(ref)))
        for ref in refs:
            async with self._fetching[ref.sha256]:
                if not self._holds(ref):
                    await self._download(link, ref)
                (self.folder / ref.sha256).touch()

    def _holds(self, ref: BlobRef) -> bool:
        file = self.folder / ref.sha256
        return file.exists() and file.stat().st_size == ref.size

    async def _download(self, link: AttemptLink, ref: BlobRef) -> None:
        part = self.folder / f"{ref.sha256}.part"
        await patiently(lambda: link.download(ref, part))
        if await asyncio.to_thread(_synced_digest, part) != ref.sha256:
            part.unlink()
            raise RetryableError(f"The file {ref.sha256} arrived from the server damaged.")
        part.rename(self.folder / ref.sha256)

    def _make_room(self, needed: int) -> None:
        """Drop the files unused for longest, until both the cap and the disk allow `needed`."""
        files = {file: file.stat() for file in self.folder.iterdir()}
        held = sum(stat.st_size for stat in files.values())
        excess = needed - min(self._capacity - held, shutil.disk_usage(self.folder).free)
        for file in sorted(files, key=lambda file: files[file].st_mtime):
            if excess > 0 and file.stem not in self._users:
                file.unlink()
                excess -= files[file].st_size


def _synced_digest(file: Path) -> str:
    with file.open("rb") as stream:
        os.fsync(stream.fileno())
        return hashlib.file_digest(stream, "sha256").hexdigest()
