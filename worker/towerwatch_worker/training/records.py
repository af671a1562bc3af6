"""Read a data set's records from its shards, a few at a time."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.wire.protocol import DatasetFiles
from towerwatch.wire.reports import BlobRef


class Records:
    def __init__(self, files: DatasetFiles, locate: Callable[[BlobRef], Path]) -> None:
        self.facts = files.facts
        self.index = DatasetIndex.decode(locate(files.index).read_bytes())
        self._shards = files.shards
        self._locate = locate

    def read(self, indices: NDArray[np.intp]) -> list[bytes]:
        """The records of these examples, in this order. Safe to call from several threads."""
        shards = self.index.shards[indices]
        offsets = self.index.offsets[indices].tolist()
        lengths = self.index.lengths[indices].tolist()
        records = [b""] * len(indices)
        for shard in np.unique(shards):
            with self._locate(self._shards[shard]).open("rb", buffering=0) as file:
                for row in np.flatnonzero(shards == shard):
                    records[row] = os.pread(file.fileno(), lengths[row], offsets[row])
        return records
