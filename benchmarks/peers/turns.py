"""Let contenders take turns, so that a change in the machine's speed falls on all of them."""

import gc
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

Result = TypeVar("Result")

_PATIENCE_SECONDS = 15
_SLOW_SECONDS = 5


def in_turns(work: Mapping[str, Callable[[], Result]], rounds: int) -> dict[str, list[Result]]:
    """Each contender's result of each round.

    A first round warms up and is left out, unless it is so slow that warming up makes no odds.
    Whoever has had 15 seconds sits out the remaining rounds.
    """
    results: dict[str, list[Result]] = {name: [] for name in work}
    spent, order = dict.fromkeys(work, 0.0), list(work)
    for number in range(rounds + 1):
        for name in (name for name in order if spent[name] < _PATIENCE_SECONDS):
            began = time.perf_counter()
            with _no_collection():
                result = work[name]()
            spent[name] += time.perf_counter() - began
            if number or spent[name] > _SLOW_SECONDS:
                results[name].append(result)
        order.append(order.pop(0))
    return results


def mean_of(times: Iterator[float], seconds: float, at_most: int | None = None) -> float:
    """Of as many as fill `seconds`. A mean, so that the rare slow request counts."""
    taken, total = [], 0.0
    for one in islice(times, at_most):
        taken.append(one)
        if (total := total + one) >= seconds:
            break
    return statistics.fmean(taken)


def timed(call: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    began = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - began, result


@contextmanager
def _no_collection() -> Iterator[None]:
    """Or a reply of many small objects would be charged for scanning this process's own data."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
