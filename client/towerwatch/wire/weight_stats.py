"""Per-tensor statistics, logged every few steps."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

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
_LARGEST = 3.4028235e38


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


def _storable(sent: Histogram) -> Histogram:
    if not -_LARGEST <= sent.low <= sent.high <= _LARGEST:
        raise ValueError("a histogram's `low` and `high` must be in order, and fit float32")
    if not 0 <= min(sent.counts) <= max(sent.counts) < 2**32:
        raise ValueError("a histogram's counts must be from 0 to 2^32 - 1")
    return sent


NewHistogram = Annotated[Histogram, AfterValidator(_storable)]


class Landmarks(Reply):
    """A row's least, greatest, and first NaN and infinities, less those that the row shows."""

    steps: list[int]
    values: list[Number]


class WeightStats(WatchedLayers):
    count: int = Field(description="Log points in the range, before any were left out.")
    steps: list[int]
    statistics: dict[Statistic, list[list[Number]]] = Field(
        description="For each statistic, a row per tensor or activation and a column per step."
    )
    landmarks: dict[Statistic, list[Landmarks]] = Field(
        description="One for each row of `statistics`. A row may have its extremes at steps of "
        "its own, and there may be more rows than `steps`."
    )


class TensorHistograms(Reply):
    name: str
    shape: list[int]
    count: int = Field(description="Steps with histograms in the range, before any were left out.")
    steps: list[int]
    weights: list[Histogram] = Field(description="One for each step, after its update.")
    gradients: list[Histogram] = Field(
        description="Over all towers, before clipping and decay. A tracked run may have none."
    )
