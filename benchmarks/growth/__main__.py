"""Time charts, lists and live streams at one size and at ten times that, and note peak memory.

Each size has a database and a server of its own, with tokens required. Every reply is checked.
It takes about five minutes on two cores.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.growth import reads, streaming
from benchmarks.growth.reads import Read, Site
from benchmarks.growth.seeding import seed
from tests.support.cluster import Cluster
from tests.support.memory import peak_mebibytes
from tests.support.postgres import running_postgres
from towerwatch.tracking.sender import BATCH_SECONDS
from towerwatch_server.backend import open_backend
from towerwatch_server.settings import ServerSettings

_READS: dict[str, dict[str, tuple[Read, int]]] = {
    "charts": {"Chart": (reads.CHART, 101), "Chart by time": (reads.CHART_BY_TIME, 101)},
    "lists": {
        "Newest 100 runs": (reads.NEWEST, 41),
        "Filtered and sorted, first 100": (reads.BEST, 41),
    },
    "whole": {
        "Whole series, NumPy file": (reads.WHOLE_AS_NPY, 3),
        "Whole series, JSON": (reads.WHOLE_AS_JSON, 1),
    },
}
_READS_UNDER_LOAD = {"chart": reads.CHART, "newest 100 runs": reads.NEWEST}
_PACES = {"At the client's pace": BATCH_SECONDS, "Without a rest": 0}
DATABASES, PARTS = ("sqlite", "postgresql"), (*_READS, "streaming")


@dataclass(frozen=True)
class Size:
    points: int = 1_000_000
    runs: int = 5000
    live_runs: int = 10
    viewers: int = 2
    live_seconds: float = 10

    def grown(self) -> "Size":
        counts = ("points", "runs", "live_runs", "viewers")
        return replace(self, **{name: 10 * getattr(self, name) for name in counts})

    def __str__(self) -> str:
        live = f"{self.live_runs} streaming to {self.viewers} viewers"
        return f"{self.points:,} points, {self.runs:,} runs, {live}"


_Figures = Iterator[tuple[str, Sequence[float]]]
"""Each one's name, and its value at each size."""


def measure(database: str, parts: Collection[str], sizes: Sequence[Size]) -> _Figures:
    with _sites(database, sizes) as sites:
        yield _peaks("at the start", sites)
        for part in (part for part in _READS if part in parts):
            for name, (read, repeats) in _READS[part].items():
                yield f"{name}, ms", read.medians(sites, repeats)
            yield _peaks("so far", sites)
        if "streaming" in parts:
            yield from _streaming(sites, sizes)
            yield _peaks("in all", sites)


@contextmanager
def _sites(database: str, sizes: Sequence[Size]) -> Iterator[list[Site]]:
    with ExitStack() as stack:
        folder, sites = Path(stack.enter_context(tempfile.TemporaryDirectory())), []
        postgres = database == "postgresql" and stack.enter_context(running_postgres(stock=True))
        for size in sizes:
            home, url = folder / str(size.runs), postgres.create_database() if postgres else None
            with open_backend(ServerSettings(home / "server", database=url)) as backend:
                seeded = seed(backend.db, size.points, size.runs)
            sites.append(Site(stack.enter_context(Cluster(home, "--auth", database=url)), seeded))
        yield sites


def _streaming(sites: Sequence[Site], sizes: Sequence[Size]) -> _Figures:
    # In another process, whose threads cannot hold up the timing of reads.
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawning, import_module, (streaming.__name__,)) as process:
        process.submit(int).result()  # Its imports must be over before the clock starts.
        for pace, rest in _PACES.items():
            found = [
                _under_load(process, site, size, rest)
                for site, size in zip(sites, sizes, strict=True)
            ]
            for name in found[0]:
                yield f"{pace}: {name}", [figures[name] for figures in found]


def _under_load(process: Executor, site: Site, size: Size, rest: float) -> dict[str, float]:
    cluster, runs = site.cluster, range(size.live_runs)
    ids = [cluster.api.write("/runs", {"project": "live"})["id"] for _ in runs]
    start, seconds, before = time.monotonic() + 1, size.live_seconds, _processor_seconds(site)
    load = streaming.Load(cluster.url, cluster.token, ids, size.viewers, start, seconds, rest)
    running = process.submit(streaming.stream, load)
    rounds: list[list[float]] = []
    time.sleep(1 + BATCH_SECONDS)
    while not rounds or time.monotonic() < start + seconds - 1:
        rounds.append([read.milliseconds(site) for read in _READS_UNDER_LOAD.values()])
        time.sleep(0.3)
    time.sleep(max(0, start + seconds - time.monotonic()))
    busy = (_processor_seconds(site) - before) / (time.monotonic() - start)
    outcome = running.result()
    median, slow = np.percentile(outcome.delays, [50, 99]) * 1000
    medians = map(statistics.median, zip(*rounds, strict=True))
    return {
        "batches a second": outcome.batches_a_second,
        "points stored a second": outcome.points_a_second,
        "server's use of a core, %": 100 * busy,
        "from sender to viewer, median ms": median,
        "from sender to viewer, 99th percentile ms": slow,
        **{f"{name}, ms": ms for name, ms in zip(_READS_UNDER_LOAD, medians, strict=True)},
    }


def _processor_seconds(site: Site) -> float:
    return float(sum(site.cluster.server.process.cpu_times()[:2]))


def _peaks(when: str, sites: Sequence[Site]) -> tuple[str, list[float]]:
    peaks = [peak_mebibytes(site.cluster.server.process.pid) for site in sites]
    return f"Server's peak memory {when}, MiB", peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=(*DATABASES, *PARTS), default=[])
    only = parser.parse_args().only
    databases, parts = (
        [name for name in names if name in only] or names for names in (DATABASES, PARTS)
    )
    base, grown = sizes = Size(), Size().grown()
    for database in databases:
        print(f"\n| {database} | {base} | {grown} | Ratio |\n|---|---|---|---|", flush=True)
        for name, (small, large) in measure(database, parts, sizes):
            print(f"| {name} | {small:,.1f} | {large:,.1f} | {large / small:.2f} |", flush=True)


if __name__ == "__main__":
    main()
