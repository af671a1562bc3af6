"""Run coroutines side by side, so that none outlives its caller and errors arrive unwrapped."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")


@asynccontextmanager
async def running(work: Coroutine[Any, Any, T]) -> AsyncIterator[asyncio.Task[T]]:
    """Run `work` beside the block. When the block ends it is cancelled, and waited for."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def race(first: Coroutine[Any, Any, object], second: Coroutine[Any, Any, object]) -> None:
    """End, or raise, as whichever ends sooner does. The other is cancelled."""
    async with running(first) as one, running(second) as other:
        await asyncio.wait([one, other], return_when=asyncio.FIRST_COMPLETED)
        (one if one.done() else other).result()
