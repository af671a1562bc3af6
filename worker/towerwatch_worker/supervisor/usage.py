"""Measure what a job's processes and GPUs are using, as the `system/*` series."""

import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from towerwatch.wire.queue import Gpu
from towerwatch_worker.supervisor import nvml

_FIRST_AFTER_SECONDS = 1.0
_EVERY_SECONDS = 5.0


class Meter:
    def __init__(self, pid: int, gpus: Sequence[Gpu]) -> None:
        self._process = psutil.Process(pid)
        self._gpus = gpus
        self._read_at = time.monotonic()
        self._due_at = self._read_at + _FIRST_AFTER_SECONDS
        self._cpu_seconds = 0.0
        self.peak_memory_bytes = 0

    def sample(self) -> dict[str, float]:
        """Empty until the next sample is due, and once the process has gone."""
        now = time.monotonic()
        if now < self._due_at:
            return {}
        try:
            cpu_seconds, memory = self._totals()
        except psutil.Error:
            return {}
        busy = max(0.0, cpu_seconds - self._cpu_seconds) / (now - self._read_at)
        self._read_at, self._due_at, self._cpu_seconds = now, now + _EVERY_SECONDS, cpu_seconds
        self.peak_memory_bytes = max(self.peak_memory_bytes, memory)
        if not memory:  # It has exited, and is about to be reaped.
            return {}
        values = {"system/cpu_percent": 100 * busy, "system/memory_gib": memory / 2**30}
        # By tower and not by the machine's index, so that a series goes on across attempts.
        for tower, gpu in enumerate(self._gpus):
            values |= {f"system/gpu{tower}_{name}": v for name, v in nvml.readings(gpu).items()}
        return values

    def _totals(self) -> tuple[float, int]:
        cpu_seconds, memory = 0.0, 0
        for process in (self._process, *self._process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                cpu_seconds += times.user + times.system
                cpu_seconds += times.children_user + times.children_system
                memory += process.memory_info().rss
        return cpu_seconds, memory
