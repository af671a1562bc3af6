"""Make a server's data from a backup. The database comes last and at once, after all its files."""

import re
import uuid
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from towerwatch.wording import first_few
from towerwatch_server.backend import RESTORING, open_store
from towerwatch_server.backups.files import Meter, Progress, files_in_use
from towerwatch_server.backups.folder import (
    BackupFolder,
    ChangedError,
    Manifest,
    blocks_of,
    checked,
    reading,
)
from towerwatch_server.backups.settling import Settled, settle
from towerwatch_server.blobs.pairing import label_of, pair_anew
from towerwatch_server.blobs.store import Store, put
from towerwatch_server.db.copying import copy_rows, tables_of
from towerwatch_server.db.database import Database, Row
from towerwatch_server.db.locks import taking_turns
from towerwatch_server.db.migrate import is_blank, known_revisions, run_migrations, upgrade
from towerwatch_server.errors import BackupError
from towerwatch_server.safe_files import drafting, scratch_file
from towerwatch_server.settings import ServerSettings


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    settled: Settled
    missing: list[str]


def restore(
    settings: ServerSettings,
    path: Path,
    *,
    allow_missing: bool = False,
    progress: Progress = lambda *_: None,
) -> Restored:
    with reading(path) as (folder, manifest), closing(Database(settings.database_url)) as db:
        if manifest.revision not in known_revisions():
            raise BackupError(
                f"This backup has schema {manifest.revision}, from Towerwatch "
                f"{manifest.towerwatch}. Upgrade Towerwatch to restore it."
            )
        store, marker = open_store(settings), settings.home / RESTORING
        with taking_turns(db):
            if not is_blank(db):
                raise BackupError(
                    f"There is already a database at {db}, and a restore overwrites nothing. "
                    "Restore into a new --home, with an empty --database if you use one."
                )
            draft = drafting(db.file) if db.file else scratch_file(settings.home / "restored.db")
            with draft as file, closing(Database(f"sqlite:///{file}")) as copy:
                _fetch_database(folder, manifest, file)
                files, settled = _bring_up_to_date(copy, manifest)
                pair_anew(copy, store, _claim(store, marker, files))
                _fold_in_log(copy)
                missing = _fetch_files(folder, store, files, progress)
                if missing and not allow_missing:
                    raise BackupError(
                        f"The restore is not finished. These files of the backup are missing or "
                        f"damaged: {first_few(missing)}. To do without them, give --allow-missing."
                    )
                if not db.file:
                    with copy.read() as source, db.write() as target:
                        run_migrations(target.connection, "head")
                        copy_rows(source.connection, target.connection)
            marker.unlink()
    return Restored(manifest, settled, missing)


def _fetch_database(folder: BackupFolder, manifest: Manifest, file: Path) -> None:
    source = folder.path / manifest.database
    try:
        with file.open("wb") as copy:
            copy.writelines(checked(blocks_of(source), manifest.database_sha256))
    except (FileNotFoundError, ChangedError) as error:
        raise BackupError(f"The backup's database, {source}, is missing or damaged.") from error


def _bring_up_to_date(copy: Database, manifest: Manifest) -> tuple[Sequence[Row], Settled]:
    upgrade(copy)
    with copy.write() as tx:
        tables = tables_of(tx.connection)
        settled = settle(tx, tables, manifest.taken_at.timestamp())
        return files_in_use(tx, tables), settled


def _fold_in_log(copy: Database) -> None:
    with copy.own_connection() as connection:
        # Only the file itself is kept. Closing would do this too, and say nothing if it failed.
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


def _claim(store: Store, marker: Path, files: Sequence[Row]) -> str:
    """The id for the store, which may hold only what an unfinished restore has put there."""
    begun = marker.read_text() if marker.exists() else None
    own, label = {file.key for file in files if begun}, label_of(store)
    if (label and label.id != begun) or any(key not in own for key in store.all_keys()):
        raise BackupError(
            f"There are already stored files in {store}, and a restore overwrites nothing. "
            "Restore into a new --home, with an empty --blobs if you use that."
        )
    with drafting(marker) as draft:
        draft.write_text(label_id := begun or uuid.uuid4().hex)
    return label_id


def _fetch_files(
    folder: BackupFolder, store: Store, files: Sequence[Row], progress: Progress
) -> list[str]:
    """Returns those of the backup that are missing or damaged."""
    meter, missing = Meter(files, progress), []
    for file in files:
        if not re.fullmatch("[0-9a-f]{32}", file.key):
            raise BackupError(f"The database has {file.key!r} where a file's key should be.")
        if _is_there(store, file, meter):
            continue
        store.delete(file.key)
        source = folder.blob(file.sha256)
        try:
            blocks = checked(meter.counting(blocks_of(source)), file.sha256)
            put(store, file.key, file.size, blocks)
        except (FileNotFoundError, ChangedError):
            missing.append(str(source.relative_to(folder.path)))
    return missing


def _is_there(store: Store, file: Row, meter: Meter) -> bool:
    try:
        blocks = store.read(file.key, file.size, 0, file.size)
        for _ in checked(meter.counting(blocks), file.sha256):
            pass
    except (FileNotFoundError, ChangedError):
        return False
    return True
