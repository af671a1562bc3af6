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
    unlike: str = ""
    """Where the contenders are served differently."""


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
        unlike="Each gets the JSON of its own API: columns for Towerwatch, an object for each step "
        "for Trackio, and one for each point for MLflow. Trackio takes no times.",
    ),
    "ingest-wide": Row(
        "Durable ingest, batches of 100 steps of 10 series",
        _POINTS_A_SECOND,
        partial(measurements.writing, 10, 100),
        {"Trackio": 5, "MLflow": 30},
        unlike="Trackio keeps a step as one row of JSON, so these are 100 rows to it.",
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
        {"TensorBoard": 3, "TensorBoard, unbounded queue": 3, "Trackio": None},
        aspects=(": time in the loop", ": the script's processor time, delivery included"),
        unlike="Towerwatch has given each point to the operating system when the call returns. The "
        "others hold it in memory. TensorBoard then writes a file, and the other two send to a "
        "server, whose time is not counted. With an unbounded queue, TensorBoard leaves most of "
        "its work until after the loop.",
    ),
    "chart": Row(
        "Chart of a series of {series_points:,} points",
        _MILLISECONDS,
        measurements.charting,
        {"TensorBoard": 5, "TensorBoard, older loader": 5, "Trackio": None, "MLflow": None},
        unlike="TensorBoard answers from a sample in memory, and its loading is not timed. Its "
        "older loader, which is slow to load, has only 20,000 of the points to draw it from. The "
        "others read their databases, and get a new point before each request.",
    ),
    "whole": Row(
        "The whole of that series",
        _MILLISECONDS,
        measurements.reading,
        {"Trackio": 20, "MLflow": None},
        aspects=(": Towerwatch's as a NumPy file, the others' as JSON", ": all as JSON"),
        unlike="Towerwatch's Python client asks for the NumPy file. Its JSON is three lists, and "
        "the others' an object for each point. Parsing the reply is counted.",
    ),
    "search": Row(
        "Filter and sort {runs:,} runs, first 100",
        _MILLISECONDS,
        measurements.searching,
        {"MLflow": 15},
        unlike="MLflow's runs are inserted into its tables, and Towerwatch's made by its services.",
    ),
    "disk": Row(
        "Disk per point, at rest",
        _BYTES,
        measurements.storing,
        {"TensorBoard": None, "Trackio": None, "MLflow": None},
        at_most=10,
        unlike="The values are float32, which only TensorBoard is limited to. Towerwatch's copies "
        "for live viewers, kept for 10 minutes, have expired. Write-ahead logs are empty.",
    ),
}
