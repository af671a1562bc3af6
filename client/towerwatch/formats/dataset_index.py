"""A data set version's index: each example's source name, split, label and place in a shard."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import read_arrays, write_arrays
from towerwatch.formats.texts import pack_texts, text_at
from towerwatch.wire.datasets import SPLITS, Split

_KIND, _VERSION = "data set index", 1


@dataclass(frozen=True)
class IndexRow:
    source: str
    split: Split
    label: int
    shard: int
    offset: int
    length: int


@dataclass(frozen=True)
class DatasetIndex:
    """Columns, in which an example's position is its index."""

    splits: NDArray[np.uint8]
    labels: NDArray[np.int32]
    shards: NDArray[np.int32]
    offsets: NDArray[np.int64]
    lengths: NDArray[np.int64]
    source_ends: NDArray[np.int64]
    source_bytes: NDArray[np.uint8]

    @classmethod
    def of(cls, rows: Sequence[IndexRow]) -> Self:
        source_ends, source_bytes = pack_texts(row.source for row in rows)
        return cls(
            splits=np.array([SPLITS.index(row.split) for row in rows], np.uint8),
            labels=np.array([row.label for row in rows], np.int32),
            shards=np.array([row.shard for row in rows], np.int32),
            offsets=np.array([row.offset for row in rows], np.int64),
            lengths=np.array([row.length for row in rows], np.int64),
            source_ends=source_ends,
            source_bytes=source_bytes,
        )

    @classmethod
    def decode(cls, data: bytes) -> Self:
        return cls(**read_arrays(data, _KIND, _VERSION)[0])

    def write(self, path: Path) -> None:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        write_arrays(path, _KIND, _VERSION, columns, header=None)

    def __len__(self) -> int:
        return len(self.labels)

    def row(self, index: int) -> IndexRow:
        return IndexRow(
            source=text_at(self.source_ends, self.source_bytes, index),
            split=SPLITS[int(self.splits[index])],
            label=int(self.labels[index]),
            shard=int(self.shards[index]),
            offset=int(self.offsets[index]),
            length=int(self.lengths[index]),
        )

    def members(self, split: Split) -> NDArray[np.intp]:
        return np.flatnonzero(self.splits == SPLITS.index(split))
