"""Which workers can serve an import that names a path. By names alone: the server sees no disk."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from towerwatch_server.queue.model import Demand, Machine


def can_read(machine: Machine, job: Demand, machines: Sequence[Machine]) -> bool:
    if job.path is None:
        return True
    path = PurePosixPath(job.path)
    if path.is_absolute():
        return any(path.is_relative_to(root) for root in machine.data_roots)
    return bool(machine.data_roots) and roots_agree(machines)


def roots_agree(machines: Sequence[Machine]) -> bool:
    """Otherwise a relative path would mean other files, depending on who claims first."""
    return len({frozenset(machine.data_roots) for machine in machines if machine.data_roots}) < 2
