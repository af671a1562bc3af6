"""Put the measurements into words."""

import os
import platform
import re
import sqlite3
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from statistics import median

import psutil

from benchmarks.peers.field import OURS
from benchmarks.peers.measurements import Costs
from benchmarks.peers.rows import Row
from benchmarks.peers.workload import Sizes


def row_lines(row: Row, results: list[Costs], sizes: Sizes) -> Iterator[str]:
    """Each contender's median, the range of its rounds, and how many times better Towerwatch is."""
    for aspect, costs in zip(row.aspects, results, strict=True):
        yield f"\n{row.title.format(**asdict(sizes))}{aspect}"
        for name, rounds in costs.rounds.items():
            low, high = sorted(map(row.unit.of_cost, (min(rounds), max(rounds))))
            spread = f"{_figure(low)} to {_figure(high)} in {len(rounds)}" * (len(rounds) > 1)
            middle = _figure(row.unit.of_cost(median(rounds)))
            remarks = ", ".join(filter(None, [_verdict(row, costs, name), costs.notes.get(name)]))
            yield f"  {name:<29}{middle:>8} {row.unit.name:<11}{spread:<26}{remarks}".rstrip()
    yield from textwrap.wrap(row.unlike, 98, initial_indent="  * ", subsequent_indent="    ")


def setting_lines(versions: Mapping[str, str]) -> Iterator[str]:
    yield "\n" + ", ".join(f"{name} {version}" for name, version in versions.items())
    yield f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    memory = psutil.virtual_memory().total / 2**30
    yield f"{os.cpu_count()} cores of {_processor()}, {memory:.0f} GiB, {platform.platform()}"
    yield f"Load over the last 5 minutes, this benchmark's included: {os.getloadavg()[1]:.1f}"


def _verdict(row: Row, costs: Costs, name: str) -> str:
    ours = median(costs.rounds[OURS])
    if name == OURS:
        return _target(f"{row.at_most:g} or fewer", ours <= row.at_most) if row.at_most else ""
    ratio, target = median(costs.rounds[name]) / ours, row.peers[name]
    return f"{_figure(ratio)}x" + (
        f", {_target(f'{target:g}x', ratio >= target)}" if target else ""
    )


def _target(words: str, met: bool) -> str:
    return f"target {words}: {'met' if met else 'MISSED'}"


def _figure(number: float) -> str:
    """To three digits."""
    return f"{float(f'{number:.3g}'):,.10g}"


def _processor() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()
