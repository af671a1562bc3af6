"""Let several trainings have the machine in short turns, by freezing all but one.

A shared machine changes its speed by the minute, so whole runs cannot be compared. What a
service does by the clock falls due while it is frozen too, so the turns count against it.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np

from benchmarks.training.contenders import Training

Way = Callable[[], AbstractContextManager[Training]]


def steps_per_second(ways: Sequence[Way], turns: int, seconds: float) -> list[list[float]]:
    """For each turn, that of each way. A turn before and one after do not count."""
    with ExitStack() as stack:
        trainings = []
        for way in ways:
            trainings.append(stack.enter_context(way()))
            time.sleep(seconds)  # Its first log point, and whatever else comes once, is past.
            _freeze(trainings[-1])
            stack.callback(_thaw, trainings[-1])
        spans = [[_turn(one, seconds) for one in trainings] for _ in range(turns + 2)]
        speeds = []
        for training, own in zip(trainings, zip(*spans, strict=True), strict=True):
            with _thawed(training):
                speeds.append(_speeds(training.ends(), own)[1:-1])
    return [list(of_turn) for of_turn in zip(*speeds, strict=True)]


def _turn(training: Training, seconds: float) -> tuple[float, float]:
    with _thawed(training):
        began = time.time()
        time.sleep(seconds)
        return began, time.time()


def _speeds(ends: list[float], spans: Sequence[tuple[float, float]]) -> list[float]:
    """On a clock that runs only in its turns. A step that a turn's end cuts counts in parts."""
    lengths = np.diff(spans)[:, 0]
    own_times = np.cumsum([0, *lengths])
    own_ends = np.interp(ends, np.ravel(spans), np.repeat(own_times, 2)[1:-1])
    steps = np.interp(own_times, own_ends, np.arange(len(ends)))
    return list(np.diff(steps) / lengths)


@contextmanager
def _thawed(training: Training) -> Iterator[None]:
    _thaw(training)
    try:
        yield
    finally:
        _freeze(training)


def _freeze(training: Training) -> None:
    for process in training.processes:
        process.suspend()


def _thaw(training: Training) -> None:
    for process in training.processes:
        process.resume()
