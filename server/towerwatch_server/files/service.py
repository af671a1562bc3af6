"""Add, list and find a run's files."""

import sqlalchemy as sa

from towerwatch.wire.base import Page
from towerwatch.wire.files import RunFile
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.paging import PageRequest, SortKey, fetch_page
from towerwatch_server.db.schema import moment
from towerwatch_server.files.folders import Folder
from towerwatch_server.files.tables import run_files


def folder_of(run_id: int) -> Folder:
    return Folder(run_files.c.run_id, run_id, "run")


def add_once(tx: Tx, run_id: int, name: str, blob_id: int) -> None:
    """The first file of a name stays, so that a resumed run ends as an unbroken one does."""
    tx.insert_new(run_files, run_id=run_id, name=name, blob_id=blob_id, created_at=tx.now)


def put(tx: Tx, run_id: int, name: str, blob: Row) -> RunFile:
    """In place of any of that name. The caller holds the run's lock."""
    folder_of(run_id).put(tx, name, blob.id)
    return RunFile(name=name, size=blob.size, sha256=blob.sha256, created_at=moment(tx.now))


def delete(tx: Tx, run_id: int, name: str) -> None:
    blob_of(tx, run_id, name)
    tx.execute(run_files.delete().filter_by(run_id=run_id, name=name))


def list_files(tx: Tx, run_id: int, page: PageRequest) -> Page[RunFile]:
    query = sa.select(run_files, blobs.c.size, blobs.c.sha256).join(blobs)
    query = query.where(run_files.c.run_id == run_id)
    rows, cursor = fetch_page(tx, query, [SortKey(run_files.c.name)], page)
    items = [
        RunFile(name=row.name, size=row.size, sha256=row.sha256, created_at=moment(row.created_at))
        for row in rows
    ]
    return Page(items=items, next=cursor)


def blob_of(tx: Tx, run_id: int, name: str) -> Row:
    return folder_of(run_id).blob(tx, name)


def stored_bytes(tx: Tx, run_id: int) -> int:
    used = sa.select(run_files.c.blob_id).filter_by(run_id=run_id)
    return tx.total(blobs.c.size, blobs.c.id.in_(used))
