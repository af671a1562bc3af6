"""The database and the blob store, opened together."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

import sqlalchemy as sa

from towerwatch_server.blobs.store import FolderStore
from towerwatch_server.db.database import Database
from towerwatch_server.db.locks import taking_turns, using
from towerwatch_server.db.migrate import is_blank, migrate
from towerwatch_server.disk import Disk
from towerwatch_server.errors import StartupError
from towerwatch_server.safe_files import make_private_folder
from towerwatch_server.settings import ServerSettings

RESTORING = "restoring"
"""A file that is in a home from the start of a restore to its end."""


@dataclass(frozen=True)
class Backend:
    settings: ServerSettings
    db: Database
    store: FolderStore
    disk: Disk
    closing: threading.Event = field(default_factory=threading.Event)
    """Set at shutdown, so that streams and long polls let go."""


@contextmanager
def open_backend(settings: ServerSettings, *, may_upgrade: bool = True) -> Iterator[Backend]:
    def prepare(db: Database) -> None:
        if (settings.home / RESTORING).exists():
            if is_blank(db):
                raise StartupError(
                    f"A restore into {settings.home} was cut short. Run it again to finish it."
                )
            (settings.home / RESTORING).unlink()
        migrate(db, may_upgrade=may_upgrade)

    store, disk = open_store(settings), Disk(settings.home, settings.limits)
    with open_database(settings, prepare) as db, closing(disk):
        yield Backend(settings, db, store, disk)


def open_store(settings: ServerSettings) -> FolderStore:
    try:
        make_private_folder(settings.home)
        return FolderStore(settings.home / "blobs")
    except OSError as error:
        raise StartupError(f"Cannot keep data in {settings.home}: {error.strerror}.") from error


@contextmanager
def open_database(
    settings: ServerSettings, prepare: Callable[[Database], object]
) -> Iterator[Database]:
    """`prepare` has it in its turn. From then to the block's end, no one changes its schema."""
    with closing(Database(settings.database_url, settings.limits)) as db, ExitStack() as stack:
        try:
            with taking_turns(db):
                prepare(db)
                stack.enter_context(using(db))
        except (sa.exc.DatabaseError, OSError) as error:
            raise StartupError(f"Cannot open the database {db}: {cause_of(error)}") from error
        yield db


def cause_of(error: Exception) -> str:
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]
