"""The masks that a segmenter's prediction has made, as the worker wrote them."""

import re

from towerwatch.formats.segmented_item import decode_item
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import as_download, read_whole
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.db.database import Row
from towerwatch_server.errors import ConflictError, NotFoundError, RefusalError
from towerwatch_server.http.downloads import Download
from towerwatch_server.inferences import service as inferences
from towerwatch_server.predictions import service
from towerwatch_server.predictions.tables import segments

_LONGEST_STEM = 100


def of_item(backend: Backend, ref: str, index: int) -> tuple[Download, str]:
    """The file, and a name for it."""
    with backend.db.read() as tx:
        prediction = service.find(tx, ref)
        if not inferences.is_segmenter(tx, prediction):
            raise NotFoundError("A classifier makes no masks. Its results are under /items.")
        segment = tx.first(segments.select().filter_by(prediction_id=prediction.id, start=index))
        if segment is None:
            raise _absence(prediction, index)
        described = tx.get(blobs, segment.items_blob_id)
        mask = tx.get(blobs, segment.mask_blob_id) if segment.mask_blob_id else None
    item = decode_item(read_whole(backend, described))
    if mask is None:
        raise NotFoundError(f"Item {index}, {item.source}, has no mask: {item.error}")
    return as_download(backend, mask), _filename(item.source)


def _absence(prediction: Row, index: int) -> RefusalError:
    count, state = prediction.item_count, prediction.state
    if state not in FINAL_STATES:
        return ConflictError(f"The prediction is {state}, and has not made item {index} yet.")
    known = f"Its items are 0 to {count - 1}" if count else "It has none"
    return NotFoundError(f"The prediction ended as {state}, with no item {index}. {known}.")


def _filename(source: str) -> str:
    name = re.sub(r"(?i)\.nii(\.gz)?$", "", source.rstrip("/").rpartition("/")[2])
    stem = "_".join(re.findall("[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*", name))[:_LONGEST_STEM]
    return f"{stem}_mask.nii.gz" if stem else "mask.nii.gz"
