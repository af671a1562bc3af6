"""Collect the points of a run's series, and send them twice a second."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from towerwatch.spec.timeline import START, Position
from towerwatch.wire.metrics import Points
from towerwatch.wire.reports import Metrics

_SECONDS_BETWEEN_REPORTS = 0.5
"""The supervisor and the server each look every 0.2 s, so a viewer has a point within a second."""

_Item = TypeVar("_Item")


def under(prefix: str, values: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}/{name}": value for name, value in values.items()}


class Series:
    def __init__(self, send: Callable[[Metrics], None]) -> None:
        self._send = send
        self._points: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
        self._latest = START
        self._sent_at = time.monotonic()

    def add(self, at: Position, values: Mapping[str, float], when: float | None = None) -> None:
        self._latest = at
        when = when or time.time()
        for name, value in values.items():
            self._points[name].append((at.step, value, when))

    def is_due(self) -> bool:
        return time.monotonic() - self._sent_at >= _SECONDS_BETWEEN_REPORTS

    def flush_if_due(self) -> None:
        if self.is_due():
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
    """Speed, and the share of time spent waiting for data. Validation counts in neither."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._examples = 0
        self._waited = 0.0
        self._since = time.perf_counter()

    def count(self, examples: int) -> None:
        self._examples += examples

    def awaiting(self, items: Iterable[_Item]) -> Iterator[_Item]:
        asked = time.perf_counter()
        for item in items:
            self._waited += time.perf_counter() - asked
            yield item
            asked = time.perf_counter()

    def read(self) -> dict[str, float]:
        """Since the last reading."""
        seconds = time.perf_counter() - self._since
        readings = {"train/examples_per_second": self._examples, "system/input_wait": self._waited}
        self.restart()
        return {name: amount / seconds for name, amount in readings.items()}
