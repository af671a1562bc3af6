"""Tell the server how an import is going, and notice when it should stop."""

import math
import time
from collections.abc import Callable, Iterable
from itertools import islice

from towerwatch.wire.datasets import DatasetProblem
from towerwatch.wire.reports import Problems, Progress
from towerwatch_worker.child.context import JobContext, JobInterruptedError

_PROGRESS_SECONDS = 0.5
_PROBLEMS_PER_REPORT = 500


class Reporter:
    def __init__(self, context: JobContext, clock: Callable[[], float] = time.monotonic) -> None:
        self._context = context
        self._clock = clock
        self._last_sent = -math.inf
        self._reached = 0.0

    def advance(self, fraction: float) -> None:
        """Cheap enough to call for every file. Raises once the job has been asked to stop."""
        if self._context.stop.is_set():
            raise JobInterruptedError
        self._reached = max(self._reached, fraction)
        if self._clock() - self._last_sent >= _PROGRESS_SECONDS:
            self._context.send(Progress(fraction=self._reached))
            self._last_sent = self._clock()

    def problems(self, problems: Iterable[DatasetProblem]) -> None:
        rest = iter(problems)
        while batch := list(islice(rest, _PROBLEMS_PER_REPORT)):
            self._context.send(Problems(problems=batch))
