"""Read all that a server has stored, without the code under test."""

import hashlib
from contextlib import closing

import pytest

from towerwatch_server.blobs.store import LABEL
from towerwatch_server.db.database import Database
from towerwatch_server.db.schema import metadata


def rows_of(settings):
    with closing(Database(settings.database_url)) as db, db.read() as tx:
        return {
            name: tx.all(table.select().order_by(*table.primary_key))
            for name, table in metadata.tables.items()
            if name != "blob_store"  # Each restore has its own.
        }


def assert_whole(settings):
    """Each row has its file, and each file its row."""
    files = (settings.home / "blobs").glob("*/*")
    stored = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert stored == {blob.key: blob.sha256 for blob in rows_of(settings)["blobs"]}
    assert stored


def files_in(folder):
    return {
        file: file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and file.name != LABEL
    }


def holding(folder, start):
    """The stored file that begins so."""
    return next(file for file in folder.glob("blobs/*/*") if file.read_bytes().startswith(start))


def spoil(file):
    file.write_bytes(file.read_bytes()[::-1])


from_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)
