"""Register, find and expire uploads. Whatever uses one refers to its blob, and so outlives it."""

import uuid

import sqlalchemy as sa

from towerwatch.wire.datasets import Upload
from towerwatch_server.blobs import service as blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.schema import moment
from towerwatch_server.errors import InvalidError
from towerwatch_server.uploads.tables import uploads
from towerwatch_server.warm_starts.tables import warm_starts


def register(tx: Tx, blob: Row, filename: str, hours: float) -> str:
    if blob.size == 0:
        message = "the upload is empty; send the file itself, as with `curl --data-binary @FILE`"
        raise InvalidError.field("body", message)
    upload_id = uuid.uuid4().hex
    expiry = tx.now + hours * 3600
    tx.insert(uploads, id=upload_id, filename=filename, blob_id=blob.id, expires_at=expiry)
    return upload_id


def find(tx: Tx, upload_id: str, field: str = "upload") -> Row:
    row = tx.first(uploads.select().where(uploads.c.id == upload_id))
    if row is None:
        message = f"there is no upload {upload_id!r}. It may have expired: upload the file again"
        raise InvalidError.field(field, message)
    return row


def view(tx: Tx, upload_id: str) -> Upload:
    row = find(tx, upload_id)
    blob = blobs.reference(tx, row.blob_id)
    return Upload(
        id=row.id,
        filename=row.filename,
        size=blob.size,
        sha256=blob.sha256,
        expires_at=moment(row.expires_at),
    )


def expire_uploads(tx: Tx) -> None:
    """One that a run started from stays, so that the run's spec can be submitted again."""
    used = sa.exists().where(warm_starts.c.blob_id == uploads.c.blob_id)
    tx.execute(uploads.delete().where(uploads.c.expires_at <= tx.now, ~used))
