"""Threads apart from those that routes share, so that one kind of work cannot hold up another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar, TypeVarTuple

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

from towerwatch_server.db.places import reserved_places

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Lane:
    """If its work opens the database, `db.places` must have a connection for each thread."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = threads
        self._limiter: RunVar[CapacityLimiter] = RunVar(name)

    async def run(self, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := CapacityLimiter(self._threads))
        with reserved_places():
            return await to_thread.run_sync(work, *arguments, limiter=limiter)


HEARTBEATS = Lane("heartbeats", 4)
TOKENS = Lane("tokens", 2)
CLAIMS = Lane("claims", 2)
DISK = Lane("disk", 1)
"""It asks how much room there is, and never opens the database."""
UPLOADS = Lane("uploads", 16)
"""They wait for the store, and never open the database."""
STREAMS = Lane("streams", 2)
"""One poll serves all that are open, and the other thread those that are catching up."""

WRITERS = 4
"""More would store no more, and would take connections and Python's lock from readers."""
_WRITING = ThreadPoolExecutor(WRITERS, "points")


async def in_writers_thread(work: Callable[[], Result]) -> Result:
    """For batches of points, a hundred of which may be waiting for SQLite's one writer.

    They share the routes' connections. The trip is a third shorter than through anyio.
    """
    return await asyncio.get_running_loop().run_in_executor(_WRITING, copy_context().run, work)
