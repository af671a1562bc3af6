"""Time comparisons of a million validation examples, and count how often intervals hold the truth.

The server is a process of its own, started afresh before each kind of comparison, so a first call
finds nothing in its memory. It exits with 1 if any call takes a second.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tests.support.cluster import Cluster
from tests.support.fake_rivals import Rivals
from tests.support.fake_worker import FakeWorker
from towerwatch_server.comparisons import bootstrap, mcnemar

BOUND_MS = 1000
_CLASSES = 3
_RANDOM = np.random.default_rng(0)
_CHANGES: dict[str, Callable[[int], NDArray[np.float64]]] = {
    "normal": lambda cases: _RANDOM.normal(0, 0.02, cases),
    "skewed": lambda cases: _RANDOM.exponential(0.02, cases) - 0.02,
    "one in ten jumps by 0.3": lambda cases: (
        _RANDOM.normal(-0.03, 0.01, cases) + 0.3 * (_RANDOM.random(cases) < 0.1)
    ),
}
"""Of a case's Dice. Each has a mean of zero."""


def pairs(rivals: Rivals, examples: int) -> Iterator[tuple[str, str, str]]:
    contents = _RANDOM.integers(1, 2**64, examples, np.uint64)
    labels, order = _RANDOM.integers(_CLASSES, size=examples), _RANDOM.permutation(examples)

    def run(truth: NDArray[np.int64]) -> str:
        predictions = (truth + (_RANDOM.random(examples) < 0.2)) % _CLASSES
        return str(rivals.classifier(predictions, sureness=_RANDOM.uniform(1, 5, examples)))

    rivals.dataset(contents, labels)
    first = run(labels)
    yield "one data set", first, run(labels)
    rivals.dataset(contents[order], labels[order])
    yield "two versions, in other orders", first, run(labels[order])
    rivals.dataset(contents, labels, _RANDOM.choice(contents[: examples // 10], examples))
    yield "about ten examples to a subject", run(labels), run(labels)
    rivals.dataset(contents + np.uint64(1), labels)
    yield "declined: other examples", first, run(labels)
    rivals.dataset(contents[:1000])
    first, second = (rivals.segmenter(_RANDOM.random((1000, 2))) for _ in range(2))
    yield "Dice of 1,000 cases", first, second


def slowest_call(examples: int, calls: int) -> float:
    slowest = 0.0
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder), "--lease-seconds", 3600) as cluster,
    ):
        rivals = Rivals(cluster.api, FakeWorker(cluster.url))
        print(f"{'ms':34}{'first':>7}{'median':>7}{'first, CPU':>12}")
        for name, a, b in pairs(rivals, examples):
            cluster.server.kill()
            cluster.restart_server()
            walls, used = [], [sum(cluster.server.process.cpu_times()[:2])]
            for _ in range(calls + 1):
                start = time.perf_counter()
                rivals.compare(a, b)
                walls.append(1000 * (time.perf_counter() - start))
                used.append(sum(cluster.server.process.cpu_times()[:2]))
            later, cpu = statistics.median(walls[1:]), 1000 * (used[1] - used[0])
            print(f"{name:34}{walls[0]:7.0f}{later:7.0f}{cpu:12.0f}", flush=True)
            slowest = max(slowest, *walls)
    return slowest


def print_coverage(trials: int) -> None:
    melded = cache(mcnemar.interval)
    for examples in (50, 500, 5000):
        tables = _RANDOM.multinomial(examples, [0.05, 0.03, 0.92], trials).tolist()
        found = [melded(fixed, broken, examples) for fixed, broken, _ in tables]
        held = np.mean([one.low <= 0.02 <= one.high for one in found])
        print(f"accuracy, {examples:,} examples: {held:.1%}", flush=True)
    for name, draw in _CHANGES.items():
        for cases in (6, 10, 20, 50):
            drawn = (bootstrap.interval(draw(cases), np.ones(cases, int)) for _ in range(trials))
            held = np.mean([one.low <= 0 <= one.high for one in drawn if one])
            print(f"Dice, {name}, {cases} cases: {held:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("speed", "coverage"))
    parser.add_argument("--examples", type=int, default=1_000_000)
    parser.add_argument("--calls", type=int, default=7)
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args()
    if arguments.what == "coverage":
        print_coverage(arguments.trials)
    else:
        sys.exit(slowest_call(arguments.examples, arguments.calls) >= BOUND_MS)


if __name__ == "__main__":
    main()
