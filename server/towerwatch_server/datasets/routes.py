"""The routes under /datasets."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from towerwatch.wire.base import Page, Text
from towerwatch.wire.datasets import Dataset, DatasetProblem, Example, NewDataset, Split
from towerwatch_server.cases.parameters import ViewDep
from towerwatch_server.datasets import examples, service, views
from towerwatch_server.http.dependencies import BackendDep, IdempotencyDep, PageDep
from towerwatch_server.http.downloads import documented, respond

router = APIRouter(prefix="/datasets", tags=["datasets"])

DatasetRef = Annotated[Text, Path(description="`flowers` for the newest version, or `flowers@2`.")]


@router.post("", status_code=202)
def create_dataset(backend: BackendDep, idempotency: IdempotencyDep, new: NewDataset) -> Dataset:
    """Import an upload, or a path on a worker. A name that exists gets a new version."""
    with backend.db.write() as tx:
        address = idempotency.once(tx, new.model_dump_json(), lambda: service.create(tx, new))
    return get_dataset(backend, address)


@router.get("")
def list_datasets(backend: BackendDep, page: PageDep) -> Page[Dataset]:
    """Every version, by name and then newest first."""
    with backend.db.read() as tx:
        return views.list_datasets(tx, page)


@router.get("/{name}")
def get_dataset(backend: BackendDep, name: DatasetRef) -> Dataset:
    """One version: its import's progress, and then its classes and splits."""
    with backend.db.read() as tx:
        return views.view(tx, service.find(tx, name))


@router.delete("/{name}", status_code=204)
def delete_dataset(
    backend: BackendDep,
    name: DatasetRef,
    force: Annotated[bool, Query(description="Even if finished runs were trained on it.")] = False,
) -> None:
    """Delete one version, and stop its import if that is still going."""
    with backend.db.write() as tx:
        service.delete(tx, name, force=force)


@router.get("/{name}/problems")
def list_problems(backend: BackendDep, name: DatasetRef, page: PageDep) -> Page[DatasetProblem]:
    """What the import found wrong, file by file."""
    with backend.db.read() as tx:
        return views.list_problems(tx, service.find(tx, name), page)


@router.get("/{name}/examples")
def list_examples(
    backend: BackendDep,
    name: DatasetRef,
    page: PageDep,
    split: Split | None = None,
    label: Annotated[Text | None, Query(description="A class's name.")] = None,
) -> Page[Example]:
    """Its pictures or cases, by index."""
    return examples.list_examples(backend, name, split, label, page)


@router.get("/{name}/examples/{index}/image", **documented("image/png"))
def get_example_image(
    backend: BackendDep,
    request: Request,
    name: DatasetRef,
    index: int,
    view: ViewDep,
) -> Response:
    """The picture, upright, as training decodes it; or a slice of a volume."""
    return respond(request, examples.picture(backend, name, index, view), "image/png")
