"""The contenders, each started when it is first needed, and what several rows share."""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.peers.contender import Charter
from benchmarks.peers.with_mlflow import MLflow
from benchmarks.peers.with_tensorboard import (
    SlowLoadingTensorBoard,
    TensorBoard,
    UnboundedTensorBoard,
)
from benchmarks.peers.with_towerwatch import Towerwatch
from benchmarks.peers.with_trackio import Trackio
from benchmarks.peers.workload import LOSS, Block, Sizes, blocks, long_series

OURS = "Towerwatch"
CONTENDERS: Mapping[str, type[Towerwatch | Trackio | MLflow | TensorBoard]] = {
    OURS: Towerwatch,
    "Trackio": Trackio,
    "MLflow": MLflow,
    "TensorBoard": TensorBoard,
    "TensorBoard, unbounded queue": UnboundedTensorBoard,
    "TensorBoard, older loader": SlowLoadingTensorBoard,
}


@dataclass(frozen=True)
class LongRun:
    id: str
    values: list[float]
    """All that it has been given so far."""
    sequel: Iterator[Block]
    """The steps that follow, one by one."""
    disk_bytes: int


class Field:
    def __init__(self, folder: Path, stack: ExitStack, sizes: Sizes, peers: Collection[str]):
        self.sizes = sizes
        self._folder, self._stack, self._names = folder, stack, {OURS, *peers}
        self.started: dict[str, Any] = {}
        self._long_runs: dict[str, LongRun] = {}

    def entrants(self, peers: Collection[str]) -> dict[str, Any]:
        """Towerwatch, and those of these peers that take part."""
        names = [name for name in (OURS, *peers) if name in self._names]
        for name in (name for name in names if name not in self.started):
            (folder := self._folder / str(len(self.started))).mkdir()
            self.started[name] = CONTENDERS[name](folder, self._stack)
        return {name: self.started[name] for name in names}

    def long_run(self, name: str) -> LongRun:
        if name not in self._long_runs:
            print(f"Giving {name} the long series", file=sys.stderr)
            contender: Charter = self.started[name]
            before = contender.disk_bytes()
            run = contender.store(self._long_series)
            values = self._long_series.values[LOSS].copy()
            sequel = blocks([LOSS], 1, first_step=len(values) + 1)
            self._long_runs[name] = LongRun(run, values, sequel, contender.disk_bytes() - before)
        return self._long_runs[name]

    @cached_property
    def _long_series(self) -> Block:
        return long_series(self.sizes.series_points)
