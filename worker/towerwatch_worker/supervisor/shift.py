"""When a worker that was started on demand has done its part, and whether that is a failure."""

import logging
import math
import time
from collections.abc import Sequence

from towerwatch.connection import TowerwatchError
from towerwatch.wire.queue import Gpu
from towerwatch_worker.supervisor.settings import WorkerSettings

log = logging.getLogger(__name__)

_HAS_ITS_JOB = "it was started with `--once`, and has its job"


class Shift:
    """An ordinary worker's never ends."""

    def __init__(self, settings: WorkerSettings) -> None:
        self.refusal: str | None = None
        """Why it wants no further job. Told this, the queue preempts nothing here either."""
        self._settings = settings
        self._jobs = 0
        self._idle_since = time.monotonic()

    def job_began(self) -> None:
        self._jobs += 1
        self.refusal = _HAS_ITS_JOB if self._settings.once else None

    def job_ended(self) -> None:
        self._jobs -= 1
        self._idle_since = time.monotonic()

    def seconds_left(self) -> float:
        """If no job comes."""
        if self._jobs:
            return math.inf
        if self.refusal:
            return 0
        if self._settings.idle_seconds is None:
            return math.inf
        return max(0, self._idle_since + self._settings.idle_seconds - time.monotonic())

    def close(self, fault: str | None, gpus: Sequence[Gpu], *, server_down: bool) -> None:
        """Raises if the worker was of no use, so that its scheduler shows a failure."""
        if fault:
            obstacle = fault
        elif self.refusal:
            return log.info("Leaving, after its one job.")
        elif server_down:
            obstacle = f"{self._settings.server} does not answer"
        elif gpus and all(gpu.unavailable for gpu in gpus):
            obstacle = f"it can use none of its GPUs ({gpus[0].unavailable})"
        else:
            return log.info("Leaving, after %g seconds without a job.", self._settings.idle_seconds)
        raise TowerwatchError(f"This worker gives up, since {obstacle}.")
