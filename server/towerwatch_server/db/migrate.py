"""Bring the schema up to date at start, in one transaction."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from towerwatch_server.db.database import Database
from towerwatch_server.errors import StartupError

_ADVISORY_LOCK = 8470


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "towerwatch_migrations:.")
    return config


def migrate(db: Database) -> None:
    try:
        with db.write() as tx:
            if not db.is_sqlite:
                tx.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            config = alembic_config(tx.connection)
            known = {step.revision for step in ScriptDirectory.from_config(config).walk_revisions()}
            current = MigrationContext.configure(tx.connection).get_current_revision()
            if current is not None and current not in known:
                raise StartupError(
                    f"The database has schema {current}, from a newer Towerwatch. "
                    "It was left untouched: upgrade Towerwatch to use it."
                )
            command.upgrade(config, "head")
    except sa.exc.DatabaseError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise StartupError(f"Cannot open the database {db.engine.url}: {cause}") from error
