"""Per-tensor statistics, logged every few steps."""

from typing import Literal

from pydantic import Field

from towerwatch.wire.base import Number, Reply

Statistic = Literal[
    "means", "norms", "wtdiffnorms", "wtdiffs", "gradnorms", "activmeans", "activzeros"
]
PARAMETER_STATISTICS: tuple[Statistic, ...] = (
    "means",
    "norms",
    "wtdiffnorms",
    "wtdiffs",
    "gradnorms",
)
ACTIVATION_STATISTICS: tuple[Statistic, ...] = ("activmeans", "activzeros")


class WatchedLayers(Reply):
    param_names: list[str]
    param_shapes: list[list[int]]
    activation_names: list[str]


class WeightStats(WatchedLayers):
    count: int = Field(description="Log points in the run, before any were left out.")
    steps: list[int]
    statistics: dict[Statistic, list[list[Number]]] = Field(
        description="For each statistic, a row per tensor or activation and a column per step."
    )
