"""Which points of a series are wanted, and how many of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.base import MAX_STEP
from towerwatch_server.metrics.codec import PointArray


@dataclass(frozen=True)
class Period:
    """A stretch of a clock that may stand still, and never goes back."""

    seconds_at: Callable[[NDArray[np.int64]], NDArray[np.float64]]
    """Its readings at the times of points."""
    start: float
    end: float


@dataclass(frozen=True)
class Selection:
    max_points: int | None = None
    from_step: int = -MAX_STEP
    to_step: int = MAX_STEP
    attempt: int | None = None
    """All that this attempt wrote, superseded or not, in place of the run's one clean curve."""
    period: Period | None = None
    """With one, points are ordered and thinned by time."""

    def within(self, points: PointArray) -> PointArray:
        if self.from_step == -MAX_STEP and self.to_step == MAX_STEP and not self.period:
            return points
        inside = (points["step"] >= self.from_step) & (points["step"] <= self.to_step)
        if self.period:
            seconds = self.period.seconds_at(points["time"])
            inside &= (seconds >= self.period.start) & (seconds <= self.period.end)
        return points if inside.all() else points[inside]
