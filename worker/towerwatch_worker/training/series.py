"""Collect the points of a run's series, and send them a few times a second."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping

from towerwatch.spec.timeline import START, Position
from towerwatch.wire.metrics import Points
from towerwatch.wire.reports import Metrics

_SECONDS_BETWEEN_REPORTS = 0.25


class Series:
    def __init__(self, send: Callable[[Metrics], None]) -> None:
        self._send = send
        self._points: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
        self._latest = START
        self._sent_at = time.monotonic()

    def add(self, at: Position, values: Mapping[str, float]) -> None:
        self._latest = at
        now = time.time()
        for name, value in values.items():
            self._points[name].append((at.step, value, now))
        if time.monotonic() - self._sent_at >= _SECONDS_BETWEEN_REPORTS:
            self.flush()

    def flush(self) -> None:
        if not self._points:
            return
        series = []
        for name, points in self._points.items():
            steps, values, times = map(list, zip(*points, strict=True))
            series.append(Points(name=name, steps=steps, values=values, times=times))
        self._points.clear()
        self._send(Metrics(step=self._latest.step, epoch=self._latest.epoch, series=series))
        self._sent_at = time.monotonic()


class Speedometer:
    """Examples a second. It counts waiting for data, but not what happens between epochs."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._examples = 0
        self._since = time.perf_counter()

    def count(self, examples: int) -> None:
        self._examples += examples

    def read(self) -> float:
        """Since the last reading."""
        speed = self._examples / (time.perf_counter() - self._since)
        self.restart()
        return speed
