"""Delete the blobs that nothing has referred to for a grace period."""

from contextlib import suppress
from itertools import takewhile

import sqlalchemy as sa

from towerwatch_server.backend import Backend
from towerwatch_server.blobs.tables import blobs, referred_to
from towerwatch_server.db.schema import metadata
from towerwatch_server.errors import StoreUnavailableError

_GRACE_ON_A_FULL_DISK = 10.0
"""No new file is taken then, so it only has to cover one that is about to be registered."""


def sweep_blobs(backend: Backend) -> None:
    """Doom the row, delete the file, delete the row: a pass cut short is finished by the next."""
    in_use, grace = referred_to(metadata), backend.settings.grace_seconds
    if backend.blob_disk and backend.blob_disk.is_full():
        grace = min(grace, _GRACE_ON_A_FULL_DISK)
    with backend.db.read() as tx:
        unused = tx.scalars(sa.select(blobs.c.id).where(~in_use))
    with backend.db.write() as tx:
        marked = blobs.c.unused_since.is_not(None)
        tx.execute(blobs.update().where(marked, in_use).values(unused_since=None))
        unmarked = blobs.update().where(blobs.c.id == sa.bindparam("blob"), ~marked)
        tx.each(unmarked.values(unused_since=tx.now), [{"blob": blob} for blob in unused])
        due = blobs.c.unused_since <= tx.now - grace
        tx.execute(blobs.update().where(due, ~in_use).values(state="doomed"))
        doomed = tx.all(blobs.select().where(blobs.c.state == "doomed"))
    deleted = []
    with suppress(StoreUnavailableError):  # The store has logged it.
        for blob in takewhile(lambda _: not backend.closing.is_set(), doomed):
            backend.store.delete(blob.key)
            deleted.append({"blob": blob.key})
    with backend.db.write() as tx:
        # By key: another pass may have got here first, and SQLite given the id to a new file.
        by_key = blobs.delete().where(blobs.c.key == sa.bindparam("blob"))
        tx.each(by_key, deleted)
