"""The database and the blob store, opened together."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa

from towerwatch_server.blobs.folder import FolderStore
from towerwatch_server.blobs.pairing import pair
from towerwatch_server.blobs.places import Bucket, place_of
from towerwatch_server.blobs.s3 import S3Store
from towerwatch_server.blobs.store import Store, try_out
from towerwatch_server.db.database import Database
from towerwatch_server.db.locks import taking_turns, using
from towerwatch_server.db.migrate import is_blank, migrate
from towerwatch_server.disk import Disk
from towerwatch_server.errors import StartupError, StoreUnavailableError
from towerwatch_server.safe_files import make_private_folder
from towerwatch_server.settings import ServerSettings

RESTORING = "restoring"
"""A file that is in a home from the start of a restore to its end."""


@dataclass(frozen=True)
class Backend:
    settings: ServerSettings
    db: Database
    store: Store
    disk: Disk
    """The home's."""
    blob_disk: Disk | None
    """That of the store, which may be the same. A bucket has none."""
    closing: threading.Event = field(default_factory=threading.Event)
    """Set at shutdown, so that streams and long polls let go."""


@contextmanager
def open_backend(settings: ServerSettings) -> Iterator[Backend]:
    def prepare(db: Database) -> None:
        _bring_up(settings, db, may_upgrade=True)
        with _keeping_data_in(store):
            pair(db, store)
            if isinstance(store, S3Store):  # Keys that may only read should fail now.
                try_out(store)

    store = open_store(settings)
    with open_database(settings, prepare) as db, ExitStack() as stack:
        disk = stack.enter_context(closing(Disk(settings.home, settings.limits)))
        blob_disk = None
        if isinstance(store, FolderStore):
            blob_disk = disk
            if store.root.stat().st_dev != settings.home.stat().st_dev:
                blob_disk = stack.enter_context(closing(Disk(store.root, settings.limits)))
        yield Backend(settings, db, store, disk, blob_disk)


def open_database_alone(settings: ServerSettings) -> AbstractContextManager[Database]:
    """For a command that touches no file, and so need not be told where they are."""
    _make_home(settings)
    return open_database(settings, partial(_bring_up, settings, may_upgrade=False))


def _bring_up(settings: ServerSettings, db: Database, *, may_upgrade: bool) -> None:
    if (settings.home / RESTORING).exists():
        if is_blank(db):
            raise StartupError(
                f"A restore into {settings.home} was cut short. Run it again to finish it."
            )
        (settings.home / RESTORING).unlink()
    migrate(db, may_upgrade=may_upgrade)
    db.limit_waits()


def open_store(settings: ServerSettings) -> Store:
    """One that has been seen to answer."""
    place = place_of(settings.blobs) if settings.blobs else settings.home / "blobs"
    _make_home(settings)
    with _keeping_data_in(place):
        store = S3Store(place, settings.s3) if isinstance(place, Bucket) else FolderStore(place)
    with _keeping_data_in(store):
        store.read_label()
    return store


def _make_home(settings: ServerSettings) -> None:
    with _keeping_data_in(settings.home):
        make_private_folder(settings.home)


@contextmanager
def _keeping_data_in(place: object) -> Iterator[None]:
    try:
        yield
    except StoreUnavailableError as error:
        raise StartupError(f"Cannot keep data in {place}: {error.cause}") from error
    except OSError as error:
        raise StartupError(f"Cannot keep data in {place}: {error.strerror}.") from error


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
