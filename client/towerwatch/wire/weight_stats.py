"""Per-tensor statistics, logged every few steps."""

from typing import Literal

from pydantic import Field

from towerwatch.wire.base import Number, Reply

Statistic = Literal[
    "means",
    "norms",
    "wtdiffnorms",
    "wtdiffs",
    "gradnorms",
    "updateratios",
    "activmeans",
    "activzeros",
    "activdead",
]
PARAMETER_STATISTICS: tuple[Statistic, ...] = (
    "means",
    "norms",
    "wtdiffnorms",
    "wtdiffs",
    "gradnorms",
    "updateratios",
)
ACTIVATION_STATISTICS: tuple[Statistic, ...] = ("activmeans", "activzeros", "activdead")

HISTOGRAM_BINS = 64


class WatchedLayers(Reply):
    param_names: list[str]
    param_shapes: list[list[int]]
    activation_names: list[str]
    activation_shapes: list[list[int | None]] = Field(description="For one example.")


class Histogram(Reply):
    """Of a tensor's finite values, in equal bins. If those are all one, it is in the middle."""

    low: float
    high: float
    counts: list[int] = Field(min_length=HISTOGRAM_BINS, max_length=HISTOGRAM_BINS)


class WeightStats(WatchedLayers):
    count: int = Field(description="Log points in the run, before any were left out.")
    steps: list[int]
    statistics: dict[Statistic, list[list[Number]]] = Field(
        description="For each statistic, a row per tensor or activation and a column per step."
    )
