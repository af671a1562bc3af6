"""A data set version's index: each example's name, split, label, place in a shard and hashes."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import Read, StoredArrays, read_arrays, write_arrays
from towerwatch.formats.texts import text_at
from towerwatch.wire.datasets import SPLITS, Split

_KIND, _VERSION = "data set index", 2


@dataclass(frozen=True)
class IndexRow:
    source: str
    split: Split
    label: int
    shard: int
    offset: int
    length: int
    content: int
    """64 bits of a hash of the pixels, or of a case's voxels and mask."""
    subject: int = 0
    """64 bits of a hash of the subject's name. 0 if it has none."""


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
    contents: NDArray[np.uint64]
    subjects: NDArray[np.uint64]

    @classmethod
    def of(cls, rows: Iterable[IndexRow]) -> Self:
        """No row is kept, so they can come one at a time."""
        splits, labels, shards = array("B"), array("i"), array("i")
        offsets, lengths, source_ends, sources = array("q"), array("q"), array("q"), bytearray()
        contents, subjects = array("Q"), array("Q")
        for row in rows:
            splits.append(SPLITS.index(row.split))
            labels.append(row.label)
            shards.append(row.shard)
            offsets.append(row.offset)
            lengths.append(row.length)
            sources += row.source.encode()
            source_ends.append(len(sources))
            contents.append(row.content)
            subjects.append(row.subject)
        return cls(
            splits=np.asarray(splits, np.uint8),
            labels=np.asarray(labels, np.int32),
            shards=np.asarray(shards, np.int32),
            offsets=np.asarray(offsets, np.int64),
            lengths=np.asarray(lengths, np.int64),
            source_ends=np.asarray(source_ends, np.int64),
            source_bytes=np.frombuffer(sources, np.uint8),
            contents=np.asarray(contents, np.uint64),
            subjects=np.asarray(subjects, np.uint64),
        )

    @classmethod
    def decode(cls, data: bytes) -> Self:
        return cls(**read_arrays(data, _KIND, _VERSION)[0])

    @classmethod
    def load(cls, read: Read) -> Self:
        """The columns are the bytes that were read, with no copy made."""
        stored = StoredArrays(read, _KIND, _VERSION)
        return cls(**{field.name: stored.whole(field.name) for field in fields(cls)})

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
            content=int(self.contents[index]),
            subject=int(self.subjects[index]),
        )

    def members(self, split: Split) -> NDArray[np.intp]:
        return np.flatnonzero(self.splits == SPLITS.index(split))
