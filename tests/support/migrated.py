"""New databases that have their schema already. Migrating is most of the time a server takes."""

import tempfile
from functools import cache
from pathlib import Path

from towerwatch_server.backend import open_database_alone
from towerwatch_server.settings import ServerSettings


def migrated_home(home):
    """For `running_server`. All such servers have one time of founding, as backups see it."""
    home.mkdir(parents=True, exist_ok=True)
    ServerSettings(home).sqlite_file.write_bytes(_sqlite_file())
    return home


def migrated_postgres(postgres):
    return postgres.create_database(like=_template_in(postgres))


@cache
def _sqlite_file():
    with tempfile.TemporaryDirectory() as folder:
        return _migrate(folder).sqlite_file.read_bytes()


@cache
def _template_in(postgres):
    with tempfile.TemporaryDirectory() as folder:
        return _migrate(folder, postgres.create_database()).database


def _migrate(folder, database=None):
    settings = ServerSettings(Path(folder), database=database)
    with open_database_alone(settings):
        return settings
