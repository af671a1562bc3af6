"""The server's limits, in a job's process. A process runs one job, so it has one set."""

from towerwatch.wire.limits import Limits

_in_force = Limits()


def adopt(limits: Limits) -> None:
    global _in_force  # noqa: PLW0603
    _in_force = limits


def in_force() -> Limits:
    return _in_force
