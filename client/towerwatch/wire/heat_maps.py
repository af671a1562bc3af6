"""One statistic of every layer, over stretches of a run's log points."""

from typing import Literal

from pydantic import Field

from towerwatch.wire.base import Number, Reply

Summary = Literal["median", "peak"]


class Stretch(Reply):
    """Log points that follow one another."""

    first_step: int
    last_step: int
    values: list[Number] = Field(
        description="For each row, one of its own values: the first that is not finite, or else "
        "the median (the greater of two) or the peak (the furthest from 0)."
    )


class HeatMap(Reply):
    names: list[str] = Field(description="The rows: tensors or activations, input first.")
    shapes: list[list[int | None]]
    count: int = Field(description="Log points in the range. Each is in one of `columns`.")
    columns: list[Stretch] = Field(description="All but the last have as many log points.")
    recent: Stretch | None = Field(description="The median of the last five log points, if any.")
