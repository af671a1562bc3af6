"""The database and the blob store, opened together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from towerwatch_server.blobs.store import FolderStore
from towerwatch_server.db.database import Database
from towerwatch_server.db.migrate import migrate
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings


@dataclass(frozen=True)
class Backend:
    settings: ServerSettings
    db: Database
    store: FolderStore
    closing: threading.Event = field(default_factory=threading.Event)
    """Set at shutdown, so that streams and long polls let go."""


@contextmanager
def open_backend(settings: ServerSettings) -> Iterator[Backend]:
    try:
        settings.home.mkdir(parents=True, exist_ok=True)
        store = FolderStore(settings.home / "blobs")
    except OSError as error:
        raise StartupError(f"Cannot keep data in {settings.home}: {error.strerror}.") from error
    db = Database(settings.database_url)
    try:
        migrate(db)
        yield Backend(settings, db, store)
    finally:
        db.close()
