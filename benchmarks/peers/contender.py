"""What the measurements ask of a tracker. Not every tracker can do all of it."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from benchmarks.peers.log_loop import Script
from benchmarks.peers.workload import Block, Query, Trial
from tests.support.waiting import wait_for

Values: TypeAlias = Sequence[float] | NDArray[np.float64]


class Charter(Protocol):
    def store(self, block: Block) -> str:
        """A new run with these points, made in any way that leaves what logging them would."""

    def chart(self, run: str, name: str, points: int) -> Values:
        """About so many values, from the request that its own dashboard makes."""

    def disk_bytes(self) -> int:
        """At rest."""


@runtime_checkable
class Server(Protocol):
    def new_run(self) -> str: ...

    def write(self, run: str, block: Block) -> None:
        """One request, whose reply comes once the points are on disk."""

    def read(self, run: str, name: str) -> Values:
        """Every value, in step order. Steps and times come too."""


class Searcher(Server, Protocol):
    def store_sweep(self, trials: Sequence[Trial]) -> str:
        """Returns the id of one of the runs."""

    def search(self, query: Query) -> list[str]:
        """The runs' names. Their params and metrics come too."""


class Logger(Protocol):
    def script(self) -> Script: ...

    def logged(self, run: str) -> int:
        """The number of points that a script has left."""


class WrongResultError(Exception):
    """A contender did not do the work, so its time means nothing."""


def require(right: object, fault: str) -> None:
    if not right:
        raise WrongResultError(fault)


def _emptied(log: Path) -> bool:
    """SQLite does not wait for another process's checkpoint: it only says that it was busy."""
    with closing(sqlite3.connect(str(log).removesuffix("-wal"), timeout=60)) as database:
        return not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def folder_bytes(folder: Path) -> int:
    """A write-ahead log is scratch space that is used again, so each is emptied first."""
    for log in list(folder.rglob("*-wal")):
        wait_for(partial(_emptied, log), f"{log.name} to be emptied")
    files = (path for path in folder.rglob("*") if path.is_file())
    return sum(file.stat().st_size for file in files if not file.name.endswith("-shm"))
