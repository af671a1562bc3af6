"""List a data set's examples and show their pictures, from its index and shards."""

import numpy as np

from towerwatch.formats.shards import decode_record
from towerwatch.wire.base import FieldError, Page
from towerwatch.wire.datasets import Example, Split
from towerwatch_server.backend import Backend
from towerwatch_server.cases import slices
from towerwatch_server.datasets import records
from towerwatch_server.datasets.service import address, find, require_ready
from towerwatch_server.db.database import Row
from towerwatch_server.db.paging import PageRequest, slice_page
from towerwatch_server.errors import InvalidError, did_you_mean
from towerwatch_server.http.downloads import Download, as_png


def list_examples(
    backend: Backend, ref: str, split: Split | None, label: str | None, page: PageRequest
) -> Page[Example]:
    dataset = _find_ready(backend, ref)
    index, classes = records.index_of(backend, dataset), dataset.facts["classes"]
    labelled = dataset.facts["kind"] == "images"
    chosen = index.members(split) if split else np.arange(len(index))
    if label is not None:
        if not labelled:
            message = f"{address(dataset)} has volumes, in which each voxel has its own label"
            raise InvalidError.field("label", message)
        chosen = chosen[index.labels[chosen] == class_number(classes, label, "label")]
    window, cursor = slice_page(len(chosen), page)
    rows = {number: index.row(number) for number in chosen[window].tolist()}
    items = [
        Example(
            index=number,
            source=row.source,
            split=row.split,
            label=classes[row.label] if labelled else None,
        )
        for number, row in rows.items()
    ]
    return Page(items=items, next=cursor)


def class_number(classes: list[str], name: str, field: str) -> int:
    if name not in classes:
        raise InvalidError.field(field, f"there is no class {name!r}.{did_you_mean(name, classes)}")
    return classes.index(name)


def picture(backend: Backend, ref: str, number: int, view: slices.View) -> Download:
    return picture_of(backend, _find_ready(backend, ref), number, view)


def picture_of(backend: Backend, dataset: Row, number: int, view: slices.View) -> Download:
    record = records.locate(backend, dataset, number)
    if dataset.facts["kind"] == "volumes":
        return as_png(slices.draw(record, view))
    message = f"this is for volumes, and {address(dataset)} has pictures"
    given = [name for name, value in vars(view).items() if name != "size" and value is not None]
    if given:
        raise InvalidError([FieldError(field=name, message=message) for name in given])
    image = decode_record(record.read(0, record.length))
    if view.size is not None:
        image.thumbnail((view.size, view.size))
    return as_png(image)


def _find_ready(backend: Backend, ref: str) -> Row:
    with backend.db.read() as tx:
        return require_ready(tx, find(tx, ref))
