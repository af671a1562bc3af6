"""Migrations build the schema that the code declares, and touch nothing they do not know."""

import pytest
import sqlalchemy as sa
from alembic import command

import towerwatch_server.app  # noqa: F401  (imports every feature's tables)
from towerwatch_server.backend import open_backend
from towerwatch_server.db.database import Database
from towerwatch_server.db.schema import metadata
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings


@pytest.fixture
def settings(tmp_path, database):
    return ServerSettings(tmp_path, database=database)


def described(connection):
    """All that the database says of its tables. Alembic's own comparison skips CHECKs."""
    inspector = sa.inspect(connection)
    aspects = ("columns", "indexes", "foreign_keys", "check_constraints", "unique_constraints")

    def as_text(item):
        options = {key: str(value) for key, value in item.pop("dialect_options", {}).items()}
        return repr((item, options))

    # A rebuild of a SQLite table drops AUTOINCREMENT, unless its migration names it again.
    counting = sa.text("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
    is_sqlite = connection.dialect.name == "sqlite"
    return (
        {"counting": is_sqlite and set(connection.scalars(counting))}
        | {
            (table, aspect): sorted(map(as_text, getattr(inspector, f"get_{aspect}")(table)))
            for table in set(inspector.get_table_names()) - {"alembic_version"}
            for aspect in aspects
        }
        | {table: inspector.get_pk_constraint(table) for table in metadata.tables}
    )


def test_migrations_equal_the_declared_schema(settings):
    with open_backend(settings) as backend, backend.db.write() as tx:
        migrated = described(tx.connection)
        metadata.drop_all(tx.connection)
        metadata.create_all(tx.connection)
        assert described(tx.connection) == migrated


def test_another_programs_database_is_refused(settings):
    with open_backend(settings) as backend, backend.db.write() as tx:
        tx.execute(sa.text("UPDATE alembic_version SET version_num = '451aebb31d03'"))
    with pytest.raises(StartupError, match="another program's"):
        open_backend(settings).__enter__()


def test_a_new_home_is_private(tmp_path):
    with open_backend(ServerSettings(tmp_path / "home")):
        made = [tmp_path / "home", *(tmp_path / "home").iterdir()]
        assert {"blobs", "towerwatch.db"} < {path.name for path in made}
        assert {path.stat().st_mode & 0o077 for path in made} == {0}


def test_a_migration_that_dies_before_its_commit_leaves_nothing(settings, monkeypatch):
    upgrade = command.upgrade

    def upgrade_and_die(*args):
        upgrade(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", upgrade_and_die)
        with pytest.raises(KeyboardInterrupt):
            open_backend(settings).__enter__()
    db = Database(settings.database_url)
    assert sa.inspect(db.engine).get_table_names() == []
    db.close()
    with open_backend(settings) as backend:
        assert "runs" in sa.inspect(backend.db.engine).get_table_names()


@pytest.mark.parametrize("url", ["mysql://localhost/x", "sqlite://", "postgresql://h:port/x"])
def test_an_unusable_url_is_refused_in_a_sentence(tmp_path, url):
    with pytest.raises(StartupError, match="The database URL"):
        open_backend(ServerSettings(tmp_path, database=url)).__enter__()


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "towerwatch.db").write_text("my notes " * 100)
    with pytest.raises(StartupError, match="Cannot open the database"):
        open_backend(ServerSettings(tmp_path)).__enter__()
    assert (tmp_path / "towerwatch.db").read_text() == "my notes " * 100
