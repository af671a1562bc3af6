"""A source's points, kept on disk, and set against those that a run already has."""

import hashlib
import math
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import Points, Series
from towerwatch_cli.exchange.source import LATEST_TIME, Point, Source, as_name

BATCH_POINTS = 50_000

# `value` has no type, so that SQLite keeps -0.0. It turns NaN into NULL.
_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE points (series INTEGER, step INTEGER, value, milliseconds INTEGER);
    CREATE TABLE held (point INTEGER PRIMARY KEY);
"""


@dataclass(frozen=True)
class Overlap:
    shared: int
    missing: int
    """Points that only the source has."""
    foreign: int
    """Points that only the run has, in series that the source has too."""


class Spool:
    def __init__(self, source: Source, points: Iterable[Point]) -> None:
        self._source = source
        self._series: dict[str, int] = {}
        self._db = sqlite3.connect("")  # A temporary file, which not even a kill leaves behind.
        self._db.executescript(_TABLES)
        insert = "INSERT INTO points VALUES (?, ?, ?, ?)"
        self.count = self._db.executemany(insert, self._rows(points)).rowcount
        self._db.execute("CREATE INDEX in_order ON points (series, step)")
        self.names = [as_name(name) for name in self._series]

    def close(self) -> None:
        self._db.close()

    def fingerprint(self) -> str:
        """Of the earliest points, so it holds as a log grows, and wherever the log is moved."""
        order = "milliseconds" if self._source.timed else "step"
        query = f"""
            SELECT series, step, value, {order}, min(rowid) FROM points
            WHERE {order} = (SELECT min({order}) FROM points) GROUP BY series
        """
        first = sorted((self.names[row[0]], *row[1:4]) for row in self._db.execute(query))
        # With no points, all that tells a run from another is when it began, and its params.
        known = first or (self._source.started_at, sorted(self._source.params.items()))
        return hashlib.sha256(repr(known).encode()).hexdigest()[:32]

    def compare(self, stored: Callable[[str], Iterable[Series]]) -> Overlap:
        """Mark the points that a run holds. A point given twice must be held twice."""
        self._db.execute("DELETE FROM held")
        total = shared = 0
        for series, name in enumerate(self.names):
            for page in stored(name):
                held = self._held(series, page)
                self._db.executemany("INSERT INTO held VALUES (?)", held)
                total, shared = total + len(page.steps), shared + len(held)
        return Overlap(shared, self.count - shared, total - shared)

    def batches(self) -> Iterator[list[Points]]:
        """The points that the last comparison did not find. Those of a step keep their order."""
        cursor = self._db.execute(
            "SELECT * FROM points WHERE rowid NOT IN held ORDER BY series, step, rowid"
        )
        while rows := cursor.fetchmany(BATCH_POINTS):
            batch = []
            for series, its_rows in groupby(rows, itemgetter(0)):
                _, steps, values, milliseconds = zip(*its_rows, strict=True)
                points = Points(
                    name=self.names[series],
                    steps=list(steps),
                    values=[math.nan if value is None else value for value in values],
                    times=[time / 1000 for time in milliseconds],
                )
                batch.append(points)
            yield batch

    def _rows(self, points: Iterable[Point]) -> Iterator[tuple[int, int, float, int]]:
        for name, step, value, time in points:
            if abs(step) <= MAX_STEP and abs(time) <= LATEST_TIME:
                series = self._series.setdefault(name, len(self._series))
                yield series, step, value, round(time * 1000)
            else:
                self._source.left_out["point with an impossible step or time"] += 1

    def _held(self, series: int, page: Series) -> list[tuple[int]]:
        timed = self._source.timed
        unmatched = Counter(
            (step, None if math.isnan(value) else value, timed and round(time * 1000))
            for step, value, time in zip(page.steps, page.values, page.times, strict=True)
        )
        query = """
            SELECT rowid, step, value, milliseconds FROM points
            WHERE series = ? AND step BETWEEN ? AND ? ORDER BY step, rowid
        """
        held = []
        rows = self._db.execute(query, (series, page.steps[0], page.steps[-1]))
        for point, step, value, milliseconds in rows:
            if unmatched[key := (step, value, timed and milliseconds)]:
                unmatched[key] -= 1
                held.append((point,))
        return held
