"""List a data set's examples and show their pictures, from its index and shards."""

import hashlib
import io
from functools import lru_cache

import numpy as np
import sqlalchemy as sa

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.shards import decode_record
from towerwatch.wire.base import Page
from towerwatch.wire.datasets import Example, Split
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.store import FolderStore
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.datasets.service import address, find, require_ready
from towerwatch_server.datasets.tables import shards
from towerwatch_server.db.database import Row
from towerwatch_server.db.paging import PageRequest, slice_page
from towerwatch_server.errors import InvalidError, NotFoundError, did_you_mean
from towerwatch_server.http.downloads import Download


def list_examples(
    backend: Backend, ref: str, split: Split | None, label: str | None, page: PageRequest
) -> Page[Example]:
    dataset, index = _open(backend, ref)
    classes = dataset.facts["classes"]
    chosen = index.members(split) if split else np.arange(len(index))
    if label is not None:
        chosen = chosen[index.labels[chosen] == class_number(classes, label, "label")]
    window, cursor = slice_page(len(chosen), page)
    rows = {number: index.row(number) for number in chosen[window].tolist()}
    items = [
        Example(index=number, source=row.source, split=row.split, label=classes[row.label])
        for number, row in rows.items()
    ]
    return Page(items=items, next=cursor)


def class_number(classes: list[str], name: str, field: str) -> int:
    if name not in classes:
        raise InvalidError.field(field, f"there is no class {name!r}.{did_you_mean(name, classes)}")
    return classes.index(name)


def picture(backend: Backend, ref: str, number: int, size: int | None) -> Download:
    dataset, index = _open(backend, ref)
    if not 0 <= number < len(index):
        raise NotFoundError(f"{address(dataset)} has examples 0 to {len(index) - 1}.")
    row = index.row(number)
    shard = sa.select(blobs.c.key).join(shards).filter_by(dataset_id=dataset.id, number=row.shard)
    with backend.db.read() as tx:
        key = tx.scalar(shard)
    if key is None:
        raise NotFoundError(f"The data set {address(dataset)} has been deleted.")
    record = b"".join(backend.store.read(key, row.offset, row.offset + row.length))
    image = decode_record(record)
    if size is not None:
        image.thumbnail((size, size))
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1, icc_profile=None)
    # Not the fingerprint: versions that share one can hold their pictures in different orders.
    return Download.of(png.getvalue(), hashlib.sha256(png.getvalue()).hexdigest())


def _open(backend: Backend, ref: str) -> tuple[Row, DatasetIndex]:
    with backend.db.read() as tx:
        dataset = require_ready(tx, find(tx, ref))
        blob = tx.get(blobs, dataset.index_blob_id)
    return dataset, _load_index(backend.store, blob.key, blob.size)


@lru_cache(maxsize=4)
def _load_index(store: FolderStore, key: str, size: int) -> DatasetIndex:
    return DatasetIndex.decode(b"".join(store.read(key, 0, size)))
