"""Prepare the next inputs in threads while the model works, and never more than a few."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_MOST_THREADS = 8

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")


def map_ahead(
    function: Callable[[_Given], _Made], values: Iterable[_Given], threads: int
) -> Iterator[_Made]:
    """In order. `Executor.map` would take in all of `values` before it gave anything."""
    threads = min(threads, _MOST_THREADS)
    waiting: deque[Future[_Made]] = deque()
    with ThreadPoolExecutor(threads, thread_name_prefix="ahead") as pool:
        for value in values:
            waiting.append(pool.submit(function, value))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
