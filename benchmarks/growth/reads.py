"""The reads that are timed, from the request to the parsed reply. Each reply is then checked."""

import io
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import from_json

from benchmarks.growth.seeding import LONG_RUN, SPIKE, Seeded
from tests.support.cluster import Cluster
from tests.support.server import Api

_SERIES = f"/runs/{LONG_RUN}/series"
_CHART_POINTS = 1200
_PAGE = 100


@dataclass(frozen=True)
class Site:
    cluster: Cluster
    seeded: Seeded


@dataclass(frozen=True)
class Read:
    fetch: Callable[[Api], Any]
    check: Callable[[Any, Seeded], None]

    def milliseconds(self, site: Site) -> float:
        began = time.perf_counter()
        found = self.fetch(site.cluster.api)
        seconds = time.perf_counter() - began
        self.check(found, site.seeded)
        return seconds * 1000

    def medians(self, sites: Sequence[Site], repeats: int) -> list[float]:
        """The servers take turns, so that whatever else the machine does slows them alike."""
        rounds = [[self.milliseconds(site) for site in sites] for _ in range(repeats)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]


def _getting(path: str, **query: object) -> Callable[[Api], Any]:
    return lambda api: from_json(api.get(path, params=query).raise_for_status().content)


def _charting(axis: str) -> Callable[[Api], Any]:
    query = {"runs": [LONG_RUN], "names": ["loss"], "max_points": _CHART_POINTS, "axis": axis}
    return lambda api: from_json(api.post("/series/query", json=query).content)["items"][0]


def _load_npy(api: Api) -> Any:
    records = np.load(io.BytesIO(api.get(f"{_SERIES}.npy", params={"name": "loss"}).content))
    return {"count": len(records), "steps": records["step"], "values": records["value"]}


def _check_chart(found: Any, seeded: Seeded) -> None:
    assert found["count"] == len(seeded.values) == found["steps"][-1] + 1
    assert _CHART_POINTS / 2 < len(found["values"]) <= _CHART_POINTS
    assert SPIKE in found["values"]
    assert np.array_equal(found["values"], seeded.values[found["steps"]])


def _check_whole(found: Any, seeded: Seeded) -> None:
    assert np.array_equal(found["steps"], np.arange(found["count"]))
    assert np.array_equal(found["values"], seeded.values)


def _check_newest(page: Any, seeded: Seeded) -> None:
    """The long run and any live ones are newer than the trials."""
    times = {trial.id: trial.created_at for trial in seeded.trials}
    listed = [times[run["id"]] for run in page["items"] if run["id"] in times]
    assert listed == sorted(times.values(), reverse=True)[: len(listed)]
    assert len(page["items"]) == min(_PAGE, page["total"])
    assert page["total"] > len(times)


def _check_best(page: Any, seeded: Seeded) -> None:
    good = [trial for trial in seeded.trials if trial.optimizer == "adam" and trial.loss < 0.5]
    good.sort(key=lambda trial: -trial.accuracy)
    assert [run["id"] for run in page["items"]] == [trial.id for trial in good[:_PAGE]]
    assert page["total"] == len(good)


_GOOD = "metrics.`val/loss` < 0.5 and params.optimizer = 'adam'"

CHART = Read(_charting("step"), _check_chart)
CHART_BY_TIME = Read(_charting("time"), _check_chart)
NEWEST = Read(_getting("/runs"), _check_newest)
BEST = Read(_getting("/runs", filter=_GOOD, sort="-metrics.`val/accuracy`"), _check_best)
WHOLE_AS_NPY = Read(_load_npy, _check_whole)
WHOLE_AS_JSON = Read(_getting(_SERIES, name="loss"), _check_whole)
