"""Read a data set's records, and keep the supervisor told of which shards that takes."""

import itertools
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import Read
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.shards import check_shard
from towerwatch.wire.protocol import DatasetFiles
from towerwatch_worker.child.context import JobContext, JobInterruptedError
from towerwatch_worker.child.wish import Wish
from towerwatch_worker.training.order import WINDOW

_POLL_SECONDS = 0.02
_POLLS_BEFORE_TELLING = 250


class Records:
    def __init__(self, files: DatasetFiles, context: JobContext) -> None:
        self.facts = files.facts
        self.index = DatasetIndex.decode(context.blob(files.index).read_bytes())
        self._shards = files.shards
        self._paths = [str(context.blob(shard)) for shard in files.shards]
        self._context = context
        self._lock = threading.Lock()
        self._unread: dict[int, int] = {}
        """How many records the pass has still to read from each shard, by order of first use."""
        self._readers: Counter[int] = Counter()
        self._checked: set[int] = set()
        self._open: set[int] = set()
        """The shards being read, and those that the pass has begun and not finished."""

    def expect(self, indices: NDArray[np.intp]) -> None:
        """Announce a pass that reads these examples in this order, in place of any earlier one.

        Its shards are then fetched ahead, and each once. Other reads work too, but wait for theirs.
        """
        shards, firsts, counts = np.unique(
            self.index.shards[indices], return_index=True, return_counts=True
        )
        order = np.argsort(firsts)
        with self._lock:
            self._unread = dict(zip(shards[order].tolist(), counts[order].tolist(), strict=True))
            self._open = set(+self._readers)
            self._wish()

    def read(self, indices: NDArray[np.intp]) -> list[bytes]:
        """The records of these examples, in this order. Safe to call from several threads.

        Waits for a shard that has not arrived. A stop ends that with `JobInterruptedError`.
        """
        offsets = self.index.offsets[indices].tolist()
        lengths = self.index.lengths[indices].tolist()
        rows_by_shard: dict[int, list[int]] = {}
        for row, shard in enumerate(self.index.shards[indices].tolist()):
            rows_by_shard.setdefault(shard, []).append(row)
        records = [b""] * len(indices)
        for shard, rows in rows_by_shard.items():
            with self._reading(shard, len(rows)) as file:
                for row in rows:
                    records[row] = os.pread(file, lengths[row], offsets[row])
        return records

    @contextmanager
    def opened(self, index: int) -> Iterator[Read]:
        """As `read`, for one large record of which only parts are wanted."""
        offset = int(self.index.offsets[index])
        with self._reading(int(self.index.shards[index]), 1) as file:
            yield lambda start, stop: os.pread(file, stop - start, offset + start)

    @contextmanager
    def _reading(self, shard: int, records: int) -> Iterator[int]:
        with self._lock:
            self._readers[shard] += 1
            if shard not in self._open:
                self._open.add(shard)
                self._wish()
        try:
            file = self._descriptor(shard)
            try:
                if shard not in self._checked:
                    check_shard(lambda start, stop: os.pread(file, stop - start, start))
                    self._checked.add(shard)
                yield file
            finally:
                os.close(file)
        finally:
            with self._lock:
                self._readers[shard] -= 1
                if self._unread.get(shard, 0) > records:
                    self._unread[shard] -= records
                else:
                    self._unread.pop(shard, None)
                    if not self._readers[shard]:
                        self._open.remove(shard)
                        self._wish()

    def _descriptor(self, shard: int) -> int:
        """A file gets its name only once it is verified, and outlives its eviction while open."""
        polls = 0
        while True:
            try:
                return os.open(self._paths[shard], os.O_RDONLY)
            except FileNotFoundError:
                if self._context.stop.wait(_POLL_SECONDS):
                    raise JobInterruptedError from None
            polls += 1
            if polls == _POLLS_BEFORE_TELLING:
                print(f"Waiting for the server to send shard {shard} of the data set.\n", end="")

    def _wish(self) -> None:
        ahead = itertools.islice((n for n in self._unread if n not in self._open), WINDOW)
        Wish(
            needed=tuple(self._shards[n] for n in self._open),
            ahead=tuple(self._shards[n] for n in ahead),
        ).write(self._context.scratch)
