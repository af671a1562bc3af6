"""The plain values that placement reads and returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from towerwatch.wire.queue import JobKind


@dataclass(frozen=True)
class Machine:
    id: str
    name: str
    online: bool = True
    cpu_slots: int = 1
    gpus: tuple[int, ...] = ()
    unavailable: Mapping[int, str] = field(default_factory=dict)
    """The GPUs that must be left alone, and why."""
    fault: str | None = None
    """Why it must be given no job at all."""
    data_roots: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    takes_peers: bool = False

    def can_build(self, job: "Demand") -> bool:
        return job.plugin is None or job.plugin in self.models


@dataclass(frozen=True)
class Demand:
    """A job. Ids rise with submission, and a requeued job keeps its own, and so its place."""

    id: int
    name: str
    kind: JobKind = "train"
    run: str | None = None
    inference: str | None = None
    device: Literal["auto", "gpu", "cpu"] = "auto"
    towers: int = 1
    machines: int = 1
    priority: int = 0
    preemptible: bool = True
    submitter: str | None = None
    promised: bool = False
    since: float = 0.0
    path: str | None = None
    """What it must be able to read in its worker's data roots."""
    plugin: str | None = None
    """The model that its worker must have."""


@dataclass(frozen=True)
class Holder:
    """A job that is running, on one of its machines."""

    job: Demand
    machine: str
    gpus: tuple[int, ...] = ()
    passed: frozenset[int] = frozenset()
    stopping: bool = False
    since: float = 0.0


@dataclass(frozen=True)
class Seat:
    """What a job is given on one of its machines."""

    machine: str
    gpus: tuple[int, ...]
    passed: frozenset[int]


@dataclass(frozen=True)
class Plan:
    order: list[Demand] = field(default_factory=list)
    """Every queued job, in the order they were considered."""
    reasons: dict[int, str] = field(default_factory=dict)
    """For every queued job, what it waits for."""
    starts: dict[int, list[Seat]] = field(default_factory=dict)
    preemptions: dict[int, int] = field(default_factory=dict)
    """Running jobs that should give way, each with the queued job it makes room for."""
