"""Which of a run's log points a request is about, and how many of them it wants."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import MaxPoints
from towerwatch_server.http.dependencies import FromStep, ToStep


@dataclass(frozen=True)
class Window:
    max_points: int | None
    from_step: int
    to_step: int

    def within(self, steps: list[int]) -> list[int]:
        return steps[bisect_left(steps, self.from_step) : bisect_right(steps, self.to_step)]

    def room(self, usual: int, most: int) -> int:
        return max(1, min(self.max_points or usual, most))


async def _window(
    max_points: Annotated[
        MaxPoints | None, Query(description="Fewer are given if the reply would be too large.")
    ] = None,
    from_step: FromStep = -MAX_STEP,
    to_step: ToStep = MAX_STEP,
) -> Window:
    return Window(max_points, from_step, to_step)


WindowDep = Annotated[Window, Depends(_window)]
