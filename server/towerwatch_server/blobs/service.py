"""Receive a stream as a blob, in constant memory."""

import hashlib
import time
import uuid

from anyio import CancelScope
from starlette.concurrency import run_in_threadpool

from towerwatch.wire.reports import BlobRef
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.store import BLOCK, Writer
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import TooLargeError, TryAgainError
from towerwatch_server.http.file_bodies import FileBody
from towerwatch_server.http.threads import UPLOADS


async def receive(backend: Backend, body: FileBody) -> Row:
    """The new blob's row. Unless something soon refers to it, it is swept."""
    incoming = await run_in_threadpool(_Incoming, backend, body.declared_size)
    writer = await UPLOADS.run(backend.store.create, incoming.key, body.declared_size or None)

    async def add(data: bytes) -> None:
        await UPLOADS.run(incoming.add, writer, data)
        if incoming.seems_abandoned():
            await run_in_threadpool(incoming.touch)

    try:
        buffer = bytearray()
        async for data in body.pieces:
            buffer += data
            if len(buffer) >= BLOCK:
                await add(bytes(buffer))
                buffer.clear()
        await add(bytes(buffer))
        await UPLOADS.run(writer.commit)
    except BaseException:
        with CancelScope(shield=True):
            await UPLOADS.run(writer.abort)
        raise
    return await run_in_threadpool(incoming.finish)


def _require_fit(backend: Backend, size: int, still_to_write: int) -> None:
    limits = backend.settings.limits
    if size > limits.upload_bytes:
        raise TooLargeError(f"The file is too large. {limits.stated('upload_bytes')}")
    if backend.blob_disk:
        backend.blob_disk.require_room(still_to_write)


class _Incoming:
    def __init__(self, backend: Backend, declared_size: int) -> None:
        _require_fit(backend, declared_size, declared_size)
        self._backend = backend
        self.key = uuid.uuid4().hex
        with backend.db.write() as tx:
            tx.insert(blobs, key=self.key, state="writing")
        self._digest = hashlib.sha256()
        self._size = 0
        self._touched = time.monotonic()

    def add(self, writer: Writer, data: bytes) -> None:
        _require_fit(self._backend, self._size + len(data), len(data))
        writer.write(data)
        self._digest.update(data)
        self._size += len(data)

    def seems_abandoned(self) -> bool:
        return time.monotonic() - self._touched > self._backend.settings.grace_seconds / 4

    def finish(self) -> Row:
        return self.touch(state="stored", sha256=self._digest.hexdigest(), size=self._size)

    def touch(self, **values: object) -> Row:
        """Show the sweeper that this is not an abandoned upload."""
        self._touched = time.monotonic()
        # By key: SQLite may have given a swept row's id to another upload.
        mine = blobs.update().where(blobs.c.key == self.key, blobs.c.state == "writing")
        with self._backend.db.write() as tx:
            row = tx.first(mine.values(unused_since=None, **values).returning(blobs))
        if row is None:
            raise TryAgainError("The upload stalled until it was dropped. Send it again.")
        return row


def reference(tx: Tx, blob_id: int) -> BlobRef:
    blob = tx.get(blobs, blob_id)
    return BlobRef(sha256=blob.sha256, size=blob.size)


def find_by_content(tx: Tx, sha256: str) -> Row | None:
    """Of equal files, one that is in use comes first: another may be about to be swept."""
    stored = blobs.select().where(blobs.c.sha256 == sha256, blobs.c.state == "stored")
    return tx.first(stored.order_by(blobs.c.unused_since.desc().nulls_first()).limit(1))


def reuse(tx: Tx, sha256: str) -> int | None:
    """The id of a file with this content, which the sweeper now leaves for a grace period."""
    blob = find_by_content(tx, sha256)
    if blob is None:
        return None
    spared = blobs.update().where(blobs.c.id == blob.id, blobs.c.state == "stored")
    return int(blob.id) if tx.execute(spared.values(unused_since=None)) else None
