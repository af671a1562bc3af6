"""Bring the schema up to date in one transaction, so that a kill leaves it as it was."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from towerwatch_server.db.copying import copy_pages
from towerwatch_server.db.counters import raise_counters, read_counters
from towerwatch_server.db.database import Database
from towerwatch_server.db.locks import keeping_others_out
from towerwatch_server.errors import StartupError
from towerwatch_server.safe_files import drafting, make_private_file

log = logging.getLogger(__name__)

SCRIPTS = "towerwatch_migrations:."


def known_revisions() -> list[str]:
    """The newest is first."""
    return [step.revision for step in ScriptDirectory.from_config(_config()).walk_revisions()]


def is_blank(db: Database) -> bool:
    """It makes no file. A log whose database has gone would spoil a new one, so it counts."""
    if db.file:
        return not db.file.exists() and not Path(f"{db.file}-wal").exists()
    return not sa.inspect(db.engine).get_table_names()


def revision_of(db: Database) -> str | None:
    """None before the first migration. One that this release does not know is refused."""
    with db.read() as tx:
        revision = MigrationContext.configure(tx.connection).get_current_revision()
    if revision is None or revision in known_revisions():
        return revision
    if not re.fullmatch(r"\d{4}", revision):
        raise StartupError(f"The database {db} is another program's. It was left untouched.")
    raise StartupError(
        f"The database has schema {revision}, from a newer Towerwatch. "
        "It was left untouched: upgrade Towerwatch to use it."
    )


def migrate(db: Database, *, may_upgrade: bool) -> None:
    """Call it during one's turn. An empty database gets its schema in any case."""
    if db.file and not db.file.exists():
        make_private_file(db.file)  # SQLite gives its other files the same rights.
    current, newest = revision_of(db), known_revisions()[0]
    if current == newest:
        return
    if current is None:
        _require_unicode(db)
        upgrade(db)
        return
    behind = f"The database has schema {current}, and this Towerwatch needs {newest}."
    if not may_upgrade:
        raise StartupError(
            f"{behind} Start this release's server once to migrate it, or use the older one."
        )
    with keeping_others_out(db) as alone:
        if not alone:
            raise StartupError(
                f"{behind} It cannot be migrated while an older server or a backup is using it. "
                "Stop that first."
            )
        if db.file:
            _keep_copy(db, Path(f"{db.file}.schema-{current}"))
        log.info("Migrating the database from schema %s to %s.", current, newest)
        upgrade(db)


def upgrade(db: Database) -> None:
    transaction = _rebuilding if db.is_sqlite else sa.Connection.begin
    with db.own_connection() as connection, transaction(connection):
        run_migrations(connection, "head")


def run_migrations(connection: sa.Connection, revision: str) -> None:
    """In the caller's transaction."""
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


@contextmanager
def _rebuilding(connection: sa.Connection) -> Iterator[None]:
    """SQLite alters a table by copying it and dropping the original.

    With foreign keys on, the drop would cascade to every row that belongs to it. It also forgets
    the ids that deleted rows had.
    """
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    counters = read_counters(connection)
    yield
    raise_counters(connection, counters)
    if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise StartupError(
            f"The migration was undone: it would leave rows of {orphan.table} that refer to "
            f"missing ones of {orphan.parent}."
        )
    connection.commit()


def _require_unicode(db: Database) -> None:
    if db.is_sqlite:
        return
    with db.read() as tx:
        encoding = tx.scalar(sa.text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise StartupError(
            f"The database {db} has the encoding {encoding}, and names may be in any script. "
            "Make one with `createdb --encoding UTF8 --template template0`."
        )


def _keep_copy(db: Database, path: Path) -> None:
    try:
        with drafting(path) as draft, db.read() as tx:
            copy_pages(tx.connection, draft)
    except (OSError, sqlite3.Error) as error:
        raise StartupError(
            f"The database was not migrated, since it could not first be copied to {path}: {error}."
        ) from error
    log.info("The database as it was is kept in %s.", path)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", SCRIPTS)
    return config
