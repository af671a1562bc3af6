"""Keep a server within its part of PostgreSQL's connections, with none wanting for a heartbeat."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import sqlalchemy as sa

CONNECTIONS = 30
"""PostgreSQL allows 100 by default, which then does for three servers, a backup and psql."""
SHARED = 13
"""For routes. The lanes need 10 more, the duties 6 and the readiness check 1."""
_PATIENCE_SECONDS = 30

_reserved = ContextVar("reserved", default=False)


@contextmanager
def reserved_places() -> Iterator[None]:
    """For work that has a fixed number of threads, which `CONNECTIONS` has room for."""
    outer = _reserved.set(True)
    try:
        yield
    finally:
        _reserved.reset(outer)


class SharedPlaces:
    def __init__(self) -> None:
        self._free = threading.Semaphore(SHARED)

    @contextmanager
    def one(self) -> Iterator[None]:
        """Hold one at a time: those who each wait for a second would wait for each other."""
        if _reserved.get():
            yield
            return
        if not self._free.acquire(timeout=_PATIENCE_SECONDS):
            raise sa.exc.TimeoutError(f"no connection came free in {_PATIENCE_SECONDS} seconds")
        try:
            yield
        finally:
            self._free.release()
