"""Find an example's record in its data set's shards, by way of the index."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.shards import check_shard
from towerwatch.formats.texts import text_at
from towerwatch.wire.datasets import Split
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import StoredFile, file_of
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets.service import address, require_ready
from towerwatch_server.datasets.tables import datasets, shards
from towerwatch_server.db.database import Row
from towerwatch_server.errors import NotFoundError


@dataclass(frozen=True)
class Record:
    """Shards never change, so this can be a cache's key."""

    shard: StoredFile
    offset: int
    length: int
    modalities: tuple[str, ...]
    """The names of a volume's channels."""

    def read(self, start: int, end: int) -> bytes:
        return self.shard.read(self.offset + start, self.offset + end)


@dataclass(frozen=True)
class Members:
    """A split's examples, in the data set's order."""

    indices: NDArray[np.intp]
    labels: NDArray[np.int32]
    source_ends: NDArray[np.int64]
    source_bytes: NDArray[np.uint8]

    def source(self, row: int) -> str:
        return text_at(self.source_ends, self.source_bytes, self.indices[row])


def index_of(backend: Backend, dataset: Row) -> DatasetIndex:
    with backend.db.read() as tx:
        blob = tx.get(blobs, require_ready(tx, tx.get(datasets, dataset.id)).index_blob_id)
    return stored_index(backend, blob)


def stored_index(backend: Backend, blob: Row) -> DatasetIndex:
    """For what holds the blob itself, and so outlives the data set."""
    return _load_index(file_of(backend, blob))


def members_of(backend: Backend, index_blob: Row, split: Split) -> Members:
    return _load_members(file_of(backend, index_blob), split)


def locate(backend: Backend, dataset: Row, number: int) -> Record:
    index = index_of(backend, dataset)
    if not 0 <= number < len(index):
        raise NotFoundError(f"{address(dataset)} has examples 0 to {len(index) - 1}.")
    row = index.row(number)
    shard = (
        sa.select(blobs.c.key, blobs.c.size)
        .join(shards)
        .filter_by(dataset_id=dataset.id, number=row.shard)
    )
    with backend.db.read() as tx:
        blob = tx.first(shard)
    if blob is None:
        raise NotFoundError(f"The data set {address(dataset)} has been deleted.")
    _check_shard(file := file_of(backend, blob))
    volumes = dataset.facts["volumes"]
    modalities = tuple(one["name"] for one in volumes["modalities"]) if volumes else ()
    return Record(file, row.offset, row.length, modalities)


@lru_cache(maxsize=4096)
def _check_shard(file: StoredFile) -> None:
    check_shard(file.read)


@lru_cache(maxsize=4)
def _load_members(file: StoredFile, split: Split) -> Members:
    index = _load_index(file)
    indices = index.members(split)
    return Members(indices, index.labels[indices], index.source_ends, index.source_bytes)


@lru_cache(maxsize=4)
def _load_index(file: StoredFile) -> DatasetIndex:
    return DatasetIndex.load(file.read)
