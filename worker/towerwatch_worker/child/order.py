"""An attempt's folder: how the supervisor tells a child what to do, and where it answers."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from towerwatch.wire.limits import Limits
from towerwatch.wire.protocol import JobOrder
from towerwatch_worker.child.context import Devices, Place
from towerwatch_worker.plugins.sources import Source

STOP = b"stop\n"
"""Written to a child's standard input. The pipe's end instead means that the supervisor died."""


class Order(BaseModel):
    job: JobOrder
    devices: Devices
    cache: Path
    outbox_capacity: int
    data_roots: tuple[Path, ...] = ()
    models: dict[str, Source] = {}
    limits: Limits = Limits()
    place: Place = Place()


@dataclass(frozen=True)
class AttemptFolder:
    path: Path

    @property
    def assignment(self) -> Path:
        return self.path / "assignment.json"

    @property
    def order(self) -> Path:
        return self.path / "order.json"

    @property
    def outbox(self) -> Path:
        return self.path / "outbox"

    @property
    def scratch(self) -> Path:
        return self.path / "scratch"

    @property
    def log(self) -> Path:
        return self.path / "log"
