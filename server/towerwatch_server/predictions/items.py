"""Read a prediction's items from its segments, one of which is in memory at a time."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa

from towerwatch.formats.predicted_items import PredictedItems
from towerwatch.formats.segmented_item import decode_item
from towerwatch.wire.base import Page
from towerwatch.wire.predictions import ClassProbability, PredictionItem
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import as_download, read_whole
from towerwatch_server.blobs.round_trips import side_by_side
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.db.database import Tx
from towerwatch_server.db.paging import PageRequest, slice_page
from towerwatch_server.http.downloads import Download
from towerwatch_server.inferences import service as inferences
from towerwatch_server.inferences.tables import inferences as inference_table
from towerwatch_server.predictions import service
from towerwatch_server.predictions.tables import segments

_MOST_CLASSES_IN_A_PAGE = 50_000


def list_items(backend: Backend, ref: str, page: PageRequest) -> Page[PredictionItem]:
    with backend.db.read() as tx:
        prediction = service.find(tx, ref)
        classes = inferences.classes(tx, prediction)
        segmenter = inferences.is_segmenter(tx, prediction)
        limit = min(page.limit, max(1, _MOST_CLASSES_IN_A_PAGE // prediction.top))
        window, cursor = slice_page(prediction.item_count, replace(page, limit=limit))
        files = tx.all(
            sa.select(blobs, *segments.c["start", "stop"])
            .join(segments, segments.c.items_blob_id == blobs.c.id)
            .filter_by(prediction_id=prediction.id)
            .where(segments.c.start < window.stop, segments.c.stop > window.start)
            .order_by(segments.c.start)
        )
    if segmenter:
        described = side_by_side(backend.store, lambda file: read_whole(backend, file), files)
        return Page(items=list(map(decode_item, described)), next=cursor)
    items = []
    for file in files:
        segment = PredictedItems.decode(read_whole(backend, file))
        wanted = range(max(file.start, window.start), min(file.stop, window.stop))
        items += [_item(segment, index - file.start, index, classes) for index in wanted]
    return Page(items=items, next=cursor)


def as_csv(backend: Backend, ref: str) -> Download:
    """The worker wrote the rows, so the size is known and any range is a few plain reads."""
    with backend.db.read() as tx:
        prediction = inferences.require_success(service.find(tx, ref))
        files = tx.all(
            sa.select(blobs)
            .join(segments, segments.c.csv_blob_id == blobs.c.id)
            .filter_by(prediction_id=prediction.id)
            .order_by(segments.c.start)
        )
    etag = hashlib.sha256("".join(file.sha256 for file in files).encode()).hexdigest()
    return Download.joined([as_download(backend, file) for file in files], etag)


def stored_bytes(tx: Tx, run_id: int) -> int:
    of_run = segments.c.prediction_id.in_(sa.select(inference_table.c.id).filter_by(run_id=run_id))
    columns = segments.c["items_blob_id", "csv_blob_id", "mask_blob_id"]
    used = sa.union(*(sa.select(column).where(of_run) for column in columns))
    return tx.total(blobs.c.size, blobs.c.id.in_(used))


def _item(segment: PredictedItems, row: int, index: int, classes: Sequence[str]) -> PredictionItem:
    source, error = segment.sources[row], segment.errors[row]
    if error is not None:
        return PredictionItem(index=index, source=source, error=error)
    ranked = zip(segment.labels[row].tolist(), segment.probabilities[row].tolist(), strict=True)
    top = [ClassProbability(label=classes[label], probability=p) for label, p in ranked]
    return PredictionItem(
        index=index,
        source=source,
        prediction=top[0].label,
        probability=top[0].probability,
        top=top,
        embedding=segment.embeddings[row].tolist() or None,
    )
