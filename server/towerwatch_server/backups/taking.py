"""Back up a server without its help. It writes nothing to the database, and holds no writer up."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from towerwatch import __version__
from towerwatch.wording import first_few
from towerwatch_server.backend import open_database, open_store
from towerwatch_server.backups.files import Meter, Progress, files_in_use
from towerwatch_server.backups.folder import (
    BackupFolder,
    ChangedError,
    Manifest,
    sha256_of,
    writing,
)
from towerwatch_server.blobs.store import Store
from towerwatch_server.db.copying import copy_pages, copy_rows, tables_of
from towerwatch_server.db.database import Database, Row, Tx
from towerwatch_server.db.migrate import is_blank, revision_of, run_migrations
from towerwatch_server.db.schema import moment
from towerwatch_server.errors import BackupError
from towerwatch_server.safe_files import drafting
from towerwatch_server.settings import ServerSettings

_SNAPSHOTS_TRIED = 5


@dataclass(frozen=True)
class Taken:
    manifest: Manifest
    copied_bytes: int
    missing: list[str]


def back_up(
    settings: ServerSettings,
    path: Path,
    *,
    verify: bool = False,
    allow_missing: bool = False,
    progress: Progress = lambda *_: None,
) -> Taken:
    """The schema may be an older release's, and is left as it is."""
    with closing(Database(settings.database_url)) as db:
        if db.file and is_blank(db):  # Before a lock file is left in a mistyped place.
            raise _nothing_in(db)
    with open_database(settings, _revision) as db, writing(path) as folder:
        revision, earlier = _revision(db), folder.manifest()
        with db.read() as tx:
            tables = tables_of(tx.connection)
            founded_at = moment(_founding(tx, tables))
            files = files_in_use(tx, tables)
        if earlier and earlier.founded_at != founded_at:
            raise BackupError(
                f"{path} holds the backup of another server, whose database was made on "
                f"{earlier.founded_at:%Y-%m-%d}. It was left as it is: name another folder."
            )
        folder.drop_other_databases(earlier)
        store = open_store(settings)
        copier = _Copier(store, folder, verify, progress)
        # This may take hours, and the sweeper spares a file for minutes. So the snapshot that
        # counts comes after it, when there is little left to copy.
        copier.lacking(files)
        for _ in range(_SNAPSHOTS_TRIED):
            with db.read() as tx:
                taken_at, files = moment(tx.now), files_in_use(tx, tables)
                missing = copier.lacking(files)
                if missing and _any_swept(db, tables, missing):
                    continue
                if missing and not allow_missing:
                    raise BackupError(
                        f"No backup was made, and any earlier one is as it was. The server's store "
                        f"in {store} has lost or damaged these files: {first_few(missing)}. If "
                        "that is the right --home or --blobs, --allow-missing backs up the rest."
                    )
                database = _copy_database(db, tx, revision, folder.new_database())
            sizes = {file.sha256: file.size for file in files if file.key not in missing}
            manifest = Manifest(
                towerwatch=__version__,
                revision=revision,
                founded_at=founded_at,
                taken_at=taken_at,
                database=database.name,
                database_sha256=sha256_of(database),
                files=len(sizes),
                file_bytes=sum(sizes.values()),
                missing_files=len(missing),
            )
            folder.commit(manifest, sizes)
            return Taken(manifest, copier.copied_bytes, missing)
    raise BackupError("The server deletes files faster than they can be copied. Try again.")


class _Copier:
    def __init__(
        self, store: Store, folder: BackupFolder, verify: bool, progress: Progress
    ) -> None:
        self._store, self._folder, self._verify, self._progress = store, folder, verify, progress
        self._held: set[str] = set()
        self.copied_bytes = 0

    def lacking(self, files: Sequence[Row]) -> list[str]:
        """Copy those that the backup does not have, and give the keys of those that it cannot."""
        new = [file for file in files if not self._has(file)]
        meter = Meter({file.sha256: file for file in new}.values(), self._progress)
        for file in new:
            if file.sha256 not in self._held:
                with suppress(FileNotFoundError, ChangedError):
                    blocks = meter.counting(self._store.read(file.key, file.size, 0, file.size))
                    self._folder.add_blob(file.sha256, blocks)
                    self._held.add(file.sha256)
                    self.copied_bytes += file.size
        return [file.key for file in new if file.sha256 not in self._held]

    def _has(self, file: Row) -> bool:
        if file.sha256 not in self._held:
            path = self._folder.blob(file.sha256)
            whole = path.exists() and path.stat().st_size == file.size
            if whole and (not self._verify or sha256_of(path) == file.sha256):
                self._held.add(file.sha256)
        return file.sha256 in self._held


def _revision(db: Database) -> str:
    if (revision := revision_of(db)) is None:
        raise _nothing_in(db)
    return revision


def _nothing_in(db: Database) -> BackupError:
    return BackupError(
        f"There is nothing to back up in {db}. Give the server's --home or --database."
    )


def _founding(tx: Tx, tables: sa.MetaData) -> float:
    """The first migration makes the default project, which is never removed."""
    projects = tables.tables["projects"]
    return float(tx.scalar(sa.select(projects.c.created_at).filter_by(id=0)))


def _any_swept(db: Database, tables: sa.MetaData, keys: Sequence[str]) -> bool:
    with db.read() as tx:
        return not {file.key for file in files_in_use(tx, tables)}.issuperset(keys)


def _copy_database(db: Database, tx: Tx, revision: str, path: Path) -> Path:
    with drafting(path) as draft:
        if db.is_sqlite:
            copy_pages(tx.connection, draft)
        else:
            # Not a `Database`, whose write-ahead log a file server may not support.
            url = sa.URL.create("sqlite", database=str(draft))
            with sa.create_engine(url, poolclass=sa.NullPool).begin() as copy:
                copy.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")  # as a server's own has
                copy.exec_driver_sql("BEGIN")
                run_migrations(copy, revision)
                copy_rows(tx.connection, copy)
        _require_sound(draft)
    return path


def _require_sound(database: Path) -> None:
    """Pages are copied unread, and damaged ones must not replace the last good backup."""
    with closing(sqlite3.connect(f"{database.absolute().as_uri()}?immutable=1", uri=True)) as copy:
        try:
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.DatabaseError as error:
            verdict = str(error)
    if verdict != "ok":
        raise BackupError(f"No backup was made, since the database is damaged: {verdict}")
