"""Add, find and delete versions of data sets."""

import re

import sqlalchemy as sa

from towerwatch.wire.datasets import DatasetKind, ImportOptions, NewDataset
from towerwatch.wire.protocol import DatasetFiles
from towerwatch.wire.runs import FINAL_STATES
from towerwatch_server.blobs import service as blobs
from towerwatch_server.datasets.tables import datasets, problems, shards
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError, NotFoundError, did_you_mean
from towerwatch_server.evaluations.tables import evaluations
from towerwatch_server.inferences.tables import UNFINISHED, inferences
from towerwatch_server.names import require_short
from towerwatch_server.queue import jobs
from towerwatch_server.runs.tables import runs
from towerwatch_server.uploads import service as uploads

EXISTS = datasets.c.state != "deleted"


def address(dataset: Row) -> str:
    return f"{dataset.name}@{dataset.version}"


def create(tx: Tx, request: NewDataset) -> str:
    """Queue the import of a new version, and return its address."""
    upload = None if request.upload is None else uploads.find(tx, request.upload)
    require_short(tx, "name", request.name)
    values = {
        "name": request.name,
        "state": "importing",
        "filename": upload.filename if upload else request.path,
        "options": request.model_dump(include=set(ImportOptions.model_fields)),
        "upload_blob_id": upload.blob_id if upload else None,
        "created_at": tx.now,
    }
    newest = sa.select(sa.func.max(datasets.c.version)).where(datasets.c.name == request.name)
    version = (tx.scalar(newest) or 0) + 1
    while not tx.insert_new(datasets, version=version, **values):
        version += 1
    dataset = find(tx, f"{request.name}@{version}")
    jobs.enqueue(tx, "import", dataset_id=dataset.id, path=request.path)
    return address(dataset)


def find(tx: Tx, ref: str) -> Row:
    """`flowers@2` is that version, and `flowers` the newest."""
    match = re.fullmatch("(.*)@([0-9]{1,9})", ref, re.DOTALL)
    name = match[1] if match else ref
    query = datasets.select().where(EXISTS, datasets.c.name == name)
    versions = tx.all(query.order_by(datasets.c.version.desc()))
    for dataset in versions:
        if match is None or dataset.version == int(match[2]):
            return dataset
    if versions:
        raise NotFoundError(f"There is no {ref}. The newest version is {address(versions[0])}.")
    hint = did_you_mean(name, tx.scalars(sa.select(datasets.c.name).where(EXISTS)))
    raise NotFoundError(
        f"There is no data set {name!r}.{hint or ' Add it with `towerwatch dataset add`.'}"
    )


def require_ready(tx: Tx, dataset: Row) -> Row:
    name = address(dataset)
    if dataset.state == "importing":
        done = f"{dataset.progress:.0%}"
        raise ConflictError(f"{name} is still importing ({done}). Try again when it is ready.")
    if dataset.state == "failed":
        ready = datasets.select().filter_by(name=dataset.name, state="ready")
        usable = tx.first(ready.order_by(datasets.c.version.desc()).limit(1))
        advice = f" {address(usable)} is ready: name it, or remove {name}." if usable else ""
        raise ConflictError(f"The import of {name} failed: {dataset.error}{advice}")
    if dataset.state == "deleted":
        raise ConflictError(f"The data set {name} has been deleted.")
    return dataset


def hold_ready(tx: Tx, dataset_id: int) -> Row:
    """Keeps the data set from being deleted until the transaction's new run can be seen."""
    dataset = tx.lock(datasets, dataset_id)
    assert dataset is not None
    return require_ready(tx, dataset)


def files(tx: Tx, dataset_id: int) -> DatasetFiles:
    dataset = tx.get(datasets, dataset_id)
    query = sa.select(shards.c.blob_id).where(shards.c.dataset_id == dataset_id)
    return DatasetFiles(
        facts=dataset.facts,
        index=blobs.reference(tx, dataset.index_blob_id),
        shards=[blobs.reference(tx, blob) for blob in tx.scalars(query.order_by(shards.c.number))],
    )


def classes(tx: Tx, dataset_id: int) -> list[str]:
    """Known even after the data set is deleted."""
    return list(tx.get(datasets, dataset_id).facts["classes"])


def kind(tx: Tx, dataset_id: int) -> DatasetKind:
    found: DatasetKind = tx.get(datasets, dataset_id).facts["kind"]
    return found


def delete(tx: Tx, ref: str, *, force: bool) -> None:
    dataset = find(tx, ref)
    jobs.discard_imports(tx, dataset.id)
    tx.lock(datasets, dataset.id)
    users = sa.select(runs.c.name).where(runs.c.dataset_id == dataset.id, ~runs.c.purging).limit(3)
    if unfinished := tx.scalars(users.where(runs.c.state.not_in(FINAL_STATES))):
        raise ConflictError(
            f"Unfinished runs need {address(dataset)}, such as {', '.join(unfinished)}. "
            "Cancel them, or wait for them to end."
        )
    scoring = sa.select(inferences.c.uid).join(evaluations).filter_by(dataset_id=dataset.id)
    if uid := tx.scalar(scoring.where(UNFINISHED).limit(1)):
        raise ConflictError(
            f"The evaluation {uid[:8]} needs {address(dataset)}. Cancel it, or wait for it to end."
        )
    if not force and (finished := tx.scalars(users.where(runs.c.deleted_at.is_(None)))):
        raise ConflictError(
            f"Runs trained on {address(dataset)}, such as {', '.join(finished)}, need it to be "
            "forked. Delete them first, or force the deletion: they keep their curves and models."
        )
    for table in (shards, problems):
        tx.execute(table.delete().where(table.c.dataset_id == dataset.id))
    tx.update(datasets, dataset.id, state="deleted", upload_blob_id=None, index_blob_id=None)
