"""Find an example's record in its data set's shards, by way of the index."""

from dataclasses import dataclass
from functools import lru_cache

import sqlalchemy as sa

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.store import FolderStore
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets.service import address, require_ready
from towerwatch_server.datasets.tables import datasets, shards
from towerwatch_server.db.database import Row
from towerwatch_server.errors import NotFoundError


@dataclass(frozen=True)
class Record:
    """Shards never change, so this can be a cache's key."""

    store: FolderStore
    key: str
    offset: int
    length: int
    modalities: tuple[str, ...]
    """The names of a volume's channels."""

    def read(self, start: int, end: int) -> bytes:
        return b"".join(self.store.read(self.key, self.offset + start, self.offset + end))


def index_of(backend: Backend, dataset: Row) -> DatasetIndex:
    with backend.db.read() as tx:
        blob = tx.get(blobs, require_ready(tx, tx.get(datasets, dataset.id)).index_blob_id)
    return _load_index(backend.store, blob.key, blob.size)


def locate(backend: Backend, dataset: Row, number: int) -> Record:
    index = index_of(backend, dataset)
    if not 0 <= number < len(index):
        raise NotFoundError(f"{address(dataset)} has examples 0 to {len(index) - 1}.")
    row = index.row(number)
    shard = sa.select(blobs.c.key).join(shards).filter_by(dataset_id=dataset.id, number=row.shard)
    with backend.db.read() as tx:
        key = tx.scalar(shard)
    if key is None:
        raise NotFoundError(f"The data set {address(dataset)} has been deleted.")
    volumes = dataset.facts["volumes"]
    modalities = tuple(one["name"] for one in volumes["modalities"]) if volumes else ()
    return Record(backend.store, key, row.offset, row.length, modalities)


@lru_cache(maxsize=4)
def _load_index(store: FolderStore, key: str, size: int) -> DatasetIndex:
    return DatasetIndex.decode(b"".join(store.read(key, 0, size)))
