"""The rows of the table, and their targets."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks.peers import measurements
from benchmarks.peers.field import Field
from benchmarks.peers.measurements import Costs


@dataclass(frozen=True)
class Unit:
    name: str
    of_cost: Callable[[float], float]


@dataclass(frozen=True)
class Row:
    title: str
    """It may name the fields of `Sizes`."""
    unit: Unit
    measure: Callable[[Field, Collection[str]], list[Costs]]
    peers: Mapping[str, float | None]
    """How many times better than each Towerwatch is to be."""
    at_most: float | None = None
    aspects: Sequence[str] = ("",)
    """What each of the measurement's results is, if it has several."""


_POINTS_A_SECOND = Unit("points/s", lambda seconds: 1000 / seconds)
_REQUESTS_A_SECOND = Unit("requests/s", lambda seconds: 1 / seconds)
_MILLISECONDS = Unit("ms", lambda seconds: seconds * 1e3)
_MICROSECONDS = Unit("µs", lambda seconds: seconds * 1e6)
_BYTES = Unit("bytes", float)

ROWS = {
    "ingest": Row(
        "Durable ingest, batches of 1,000 points of one series",
        _POINTS_A_SECOND,
        partial(measurements.writing, 1, 1000),
        {"Trackio": 5, "MLflow": 30},
    ),
    "ingest-wide": Row(
        "Durable ingest, batches of 100 steps of 10 series",
        _POINTS_A_SECOND,
        partial(measurements.writing, 10, 100),
        {"Trackio": 5, "MLflow": 30},
    ),
    "step": Row(
        "One step of 10 values per request",
        _REQUESTS_A_SECOND,
        partial(measurements.writing, 10, 1),
        {"Trackio": 2, "MLflow": None},
    ),
    "log": Row(
        "One log call of one value",
        _MICROSECONDS,
        measurements.logging,
        {"TensorBoard": 3, "TensorBoard, unbounded queue": None, "Trackio": None},
        aspects=(": time in the loop", ": the script's processor time, delivery included"),
    ),
    "chart": Row(
        "Chart of a series of {series_points:,} points",
        _MILLISECONDS,
        measurements.charting,
        {"TensorBoard": 5, "Trackio": None, "MLflow": None},
    ),
    "whole": Row(
        "The whole of that series",
        _MILLISECONDS,
        measurements.reading,
        {"Trackio": 20, "MLflow": None},
    ),
    "search": Row(
        "Filter and sort {runs:,} runs, first 100",
        _MILLISECONDS,
        measurements.searching,
        {"MLflow": 15},
    ),
    "disk": Row(
        "Disk per point, at rest",
        _BYTES,
        measurements.storing,
        {"TensorBoard": None, "Trackio": None, "MLflow": None},
        at_most=10,
    ),
}
