"""All that a job's code knows of the world outside its process."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from towerwatch.wire.protocol import Peer
from towerwatch.wire.reports import BlobRef, Report
from towerwatch_worker.outbox import Outbox, reference_to


class JobError(Exception):
    """A failure that another attempt would only repeat. Its message is shown as the reason."""


class RetryableError(Exception):
    """A failure of the machine and not of the job, such as running out of memory."""


class JobInterruptedError(Exception):
    """The job was asked to stop, and has reported all that a later attempt needs."""


@dataclass(frozen=True)
class Devices:
    gpus: int = 0
    """How many GPUs the process can see; they are all its own. With none it uses the CPU."""
    gpu_memory_mb: int | None = None
    """The cap for each GPU. Without one, memory is taken as it is needed."""
    threads: int = 1
    """The job's share of the CPU's cores."""


@dataclass(frozen=True)
class Place:
    """Where this machine stands among those of its run."""

    rank: int = 0
    peers: tuple[Peer, ...] = ()
    """All of them by rank, or none for a job on one machine."""


@dataclass(frozen=True)
class JobContext:
    devices: Devices
    cache: Path
    scratch: Path
    """An empty folder on the outbox's file system, removed with the attempt."""
    outbox: Outbox
    stop: threading.Event
    """Set when the job should save its state and raise `JobInterruptedError`."""
    data_roots: tuple[Path, ...] = ()
    """The folders of this machine that an import may read."""
    place: Place = field(default_factory=Place)

    @property
    def reports(self) -> bool:
        """Only a run's first machine does. What the others send is dropped."""
        return self.place.rank == 0

    def blob(self, ref: BlobRef) -> Path:
        """One of the job's `inputs()`, or where a shard will be. It must not be changed."""
        return self.cache / ref.sha256

    def attach(self, file: Path) -> BlobRef:
        """Move a finished file out of `scratch`, to go with the next report."""
        return self.outbox.attach(file) if self.reports else reference_to(file)

    def send(self, report: Report) -> None:
        """Queue a report on disk. Waits for the server only if an outage has filled the outbox."""
        if self.reports:
            self.outbox.put(report)
            self.outbox.wait_for_room(self.stop)

    def post(self, report: Report) -> None:
        """As `send`, for a report without files, and without waiting for the disk."""
        if self.reports:
            self.outbox.put_soon(report)
            self.outbox.wait_for_room(self.stop)
